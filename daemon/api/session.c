#include "daemon/api/session.h"

#include "daemon/api/subscriber.h"
#include "daemon/store/events.h"
#include "proto/events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A client that babbles is then read no faster than it reads. */
    MAX_UNSENT_REPLIES = 4,
    MAX_WAITING_BYTES = MAX_REQUEST_BYTES,
};

/* A request that has arrived, and waits for its turn. */
struct waiting_line {
    struct waiting_line *next;
    double arrived_time_s, clock_shift_s;
    size_t bytes;
    char text[];
};

struct session {
    struct listener listener; /* first, so that it leads to the session */
    struct api *api;
    struct carrier carrier;
    bool is_destroyed; /* and is freed once its work is done */
    struct subscriber subscriber;

    struct waiting_line *oldest, **end;
    size_t waiting_bytes;
    struct api_work *work;  /* NULL unless a request is being answered */
    bool is_fetching;       /* a page of a replay */
    struct refusal failure; /* to be sent in its turn, once it has a code */
    bool has_failed;
    struct clock_change held; /* parts that wait for the last, and are dropped if it never comes */
};

struct page_fetch {
    struct task task;
    struct session *session;
    const struct store *store;
    struct replay_page *page;
    struct refusal failure; /* has a code if it failed */
};

static void reply_with(struct session *session, cJSON *reply)
{
    subscriber_add_reply(&session->subscriber, message_of_json(TOPIC_NONE, NULL, reply));
}

static void fail_now(struct session *session, const struct refusal *refusal)
{
    session->has_failed = true;
    session->listener.subscription = NULL;
    subscriber_unsubscribe(&session->subscriber);
    reply_with(session, reply_error(NULL, refusal));
}

/* Returns whether the subscription wants it. */
static bool offer(struct session *session, struct message *message)
{
    enum offer_outcome outcome = subscriber_offer(&session->subscriber, message);
    if (outcome == OFFER_TOO_SLOW)
        fail_now(session, &(struct refusal){"too_slow",
                                            {"events were not read in time; subscribe again with "
                                             "\"after\" and the last seq, and none is missed"}});
    return outcome != OFFER_UNWANTED;
}

static void hear(struct listener *listener, struct message *message)
{
    struct session *session = (struct session *)listener;
    if (offer(session, message))
        session->carrier.wake(session->carrier.user);
}

static void advance(struct session *session);

/* After work off the loop has ended. */
static void resume(struct session *session)
{
    advance(session);
    if (!session->is_destroyed) {
        session->carrier.wake(session->carrier.user);
    } else if (!session->work && !session->is_fetching) {
        clock_change_free(&session->held);
        free(session);
    }
}

static void fetch_page(struct task *task)
{
    struct page_fetch *fetch = (struct page_fetch *)task;
    struct replay_page *page = fetch->page;
    struct database *database = store_connect(fetch->store, &fetch->failure.error);
    if (database)
        page->n_events = stored_events(database, &page->subscription, &page->seq, page->events,
                                       REPLAY_PAGE_EVENTS);
    if (!database || !database_finish(database, &fetch->failure.error))
        fetch->failure.code = "store_error";
}

static void take_page(struct task *task)
{
    struct page_fetch *fetch = (struct page_fetch *)task;
    struct session *session = fetch->session;
    session->is_fetching = false;
    if (subscriber_take_page(&session->subscriber, fetch->page) && fetch->failure.code)
        fail_now(session, &fetch->failure);
    free(fetch);
    resume(session);
}

static void continue_replay(struct session *session)
{
    struct api *api = session->api;
    struct replay_page *page =
        session->is_fetching ? NULL
                             : subscriber_next_page(&session->subscriber, bus_last_seq(api->bus));
    if (!page)
        return;
    struct page_fetch *fetch = NEW(struct page_fetch);
    *fetch = (struct page_fetch){.task = {.run = fetch_page, .done = take_page},
                                 .session = session,
                                 .store = api->engine->store,
                                 .page = page};
    session->is_fetching = true;
    task_queue_add(api->queues[WORK_LOOKUP], &fetch->task);
}

/* The bus's copy is preferred, since exactly the later events follow it. A dictionary's own state
 * may be a moment ahead of its events or behind them. */
static void send_current_dictionaries(struct session *session)
{
    struct live_dictionary *live;
    for (size_t i = 0; (live = dictionary_registry_at(session->api->engine->registry, i)); i++) {
        const cJSON *sent = bus_dictionary(session->api->bus, live_dictionary_identity(live)->id);
        cJSON *own = sent ? NULL : live_dictionary_describe(live);
        if (!sent && !own)
            continue;
        struct message *event = event_current_dictionary(sent ? sent : own);
        offer(session, event);
        message_release(event);
        cJSON_Delete(own);
    }
}

static void subscribe(struct session *session, const struct request *request)
{
    const struct subscription *wanted = &request->subscription;
    uint64_t last_seq = store_status(session->api->engine->store).last_seq;
    if (wanted->replays && wanted->after_seq > last_seq) {
        struct refusal refusal;
        (void)refuse(&refusal, "unknown_seq",
                     "this store ends at seq %" PRIu64 "; is yours from another store?", last_seq);
        reply_with(session, reply_error(request, &refusal));
        return;
    }
    subscriber_subscribe(&session->subscriber, wanted);
    session->listener.subscription = &session->subscriber.subscription;
    reply_with(session, reply_ok(request));
    size_t n_states;
    struct message *const *states = bus_states(session->api->bus, &n_states);
    for (size_t i = 0; i < n_states; i++)
        subscriber_offer(&session->subscriber, states[i]);
    if (wanted->topics[TOPIC_DICTIONARY] && !wanted->replays)
        send_current_dictionaries(session);
}

/* Returns false for a request that may have to wait for the disk. */
static bool answer_at_once(struct session *session, const struct request *request)
{
    if (request->type == REQUEST_SUBSCRIBE) {
        subscribe(session, request);
    } else if (request->type == REQUEST_STATUS) {
        struct daemon_status status = api_status(session->api);
        cJSON *reply = reply_ok(request);
        reply_add_status(reply, &status);
        reply_with(session, reply);
        daemon_status_free(&status);
    } else if (request->type == REQUEST_CANCEL) {
        cJSON *reply = reply_ok(request);
        json_add_whole(reply, "cancelled", api_cancel_jobs(session->api));
        reply_with(session, reply);
    } else {
        return false;
    }
    return true;
}

static void on_answered(void *user, struct message *reply)
{
    struct session *session = user;
    session->work = NULL;
    if (session->has_failed)
        message_release(reply);
    else
        subscriber_add_reply(&session->subscriber, reply);
    resume(session);
}

static void on_waiting(void *user)
{
    struct session *session = user;
    if (session->has_failed)
        return;
    const struct api_work *work = session->work;
    struct job_status job = api_job_status(work);
    if (work->request.wants_progress && !session->carrier.carries_one_reply &&
        !session->subscriber.n_unsent_replies)
        reply_with(session, progress_json(&work->request, &job));
    session->carrier.wake(session->carrier.user);
}

static void answer_line(struct session *session, const struct waiting_line *line)
{
    struct api_work *work = NEW(struct api_work);
    struct request *request = &work->request;
    struct refusal refusal;
    bool is_valid = request_parse(line->text, line->bytes, request, &refusal);
    request->arrived_time_s = line->arrived_time_s;
    request->clock_shift_s = line->clock_shift_s;
    enum part_outcome outcome =
        is_valid ? request_join_parts(&session->held, request, &refusal) : PART_IS_REFUSED;
    bool needs_work = outcome == REQUEST_IS_WHOLE;
    if (session->has_failed)
        needs_work = needs_work && handler_is_change(request->type);
    else if (needs_work)
        needs_work = !answer_at_once(session, request);
    else
        reply_with(session,
                   outcome == PART_IS_HELD ? reply_ok(request) : reply_error(request, &refusal));
    if (!needs_work) {
        request_free(request);
        free(work);
        return;
    }
    work->answered = on_answered;
    work->waiting = on_waiting;
    work->user = session;
    session->work = work;
    api_add_work(session->api, work);
}

/* Does all that it can without waiting. */
static void advance(struct session *session)
{
    while (session->oldest && !session->work &&
           (session->has_failed || session->subscriber.n_unsent_replies < MAX_UNSENT_REPLIES)) {
        struct waiting_line *line = session->oldest;
        session->oldest = line->next;
        if (!session->oldest)
            session->end = &session->oldest;
        session->waiting_bytes -= sizeof *line + line->bytes;
        answer_line(session, line);
        free(line);
    }
    if (session->failure.code && !session->has_failed && !session_is_answering(session))
        fail_now(session, &session->failure);
    continue_replay(session);
}

struct session *session_create(struct api *api, struct carrier carrier)
{
    struct session *session = NEW(struct session);
    session->listener.hear = hear;
    session->api = api;
    session->carrier = carrier;
    session->end = &session->oldest;
    if (!carrier.carries_one_reply)
        subscriber_add_reply(&session->subscriber,
                             event_hello(api->engine->config->host, store_id(api->engine->store)));
    bus_add(api->bus, &session->listener);
    return session;
}

void session_destroy(struct session *session)
{
    bus_remove(session->api->bus, &session->listener);
    subscriber_free(&session->subscriber);
    session->is_destroyed = session->has_failed = true;
    if (session->work && !handler_outlives_client(session->work->request.type))
        api_cancel_work(session->work);
    resume(session);
}

bool session_can_take(const struct session *session)
{
    return !session->has_failed && !session->failure.code &&
           session->waiting_bytes < MAX_WAITING_BYTES;
}

void session_take(struct session *session, const char *line, size_t bytes)
{
    struct waiting_line *waiting = memory_zeroed(1, sizeof *waiting + bytes);
    waiting->arrived_time_s = clock_wall_s(session->api->engine->clock);
    waiting->clock_shift_s = store_clock_shift_s(session->api->engine->store);
    waiting->bytes = bytes;
    memcpy(waiting->text, line, bytes);
    *session->end = waiting;
    session->end = &waiting->next;
    session->waiting_bytes += sizeof *waiting + bytes;
    advance(session);
}

void session_fail(struct session *session, const struct refusal *refusal)
{
    session->failure = *refusal;
    advance(session);
}

struct message *session_next(struct session *session)
{
    struct message *message = subscriber_next(&session->subscriber);
    advance(session);
    return message;
}

bool session_has_failed(const struct session *session)
{
    return session->has_failed;
}

bool session_is_answering(const struct session *session)
{
    return session->work || session->oldest;
}

bool session_expects_more(const struct session *session)
{
    return session->subscriber.is_subscribed || session_is_answering(session);
}
