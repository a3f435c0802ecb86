#include "daemon/api/session.h"

#include "daemon/api/handlers.h"
#include "daemon/app/status.h"
#include "daemon/events/message_queue.h"
#include "daemon/store/calls.h"
#include "daemon/store/open.h"
#include "daemon/system/worker.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_QUEUED_BYTES = 8 << 20,
    MAX_UNSENT_REPLIES = 4, /* a client that babbles is then read no faster than it reads */
    REPLAY_PAGE_EVENTS = 500,
};

struct session {
    struct listener listener;
    const struct services *services;
    session_wake_fn *wake; /* NULL once destroyed */
    void *user;

    struct message_queue events; /* and replies */
    struct message_queue states;
    bool sends_state_next;
    size_t n_unsent_replies;
    bool has_failed;

    struct subscription subscription;
    uint64_t n_subscriptions;
    bool is_replaying;
    uint64_t sent_seq; /* stored events up to this one are not sent live */
    bool is_answering, is_fetching;
};

/* Work for libuv's threads, since the loop never touches the disk. */
struct job {
    uv_work_t work;
    struct session *session;
    struct request request;
    struct message *reply;

    uint64_t subscription_number, seq;
    struct message *page[REPLAY_PAGE_EVENTS];
    size_t n_page;
    bool has_failed;
    struct refusal refusal;
};

static void push_reply(struct session *session, struct message *reply)
{
    message_queue_push(&session->events, reply);
    session->n_unsent_replies++;
    session->wake(session->user);
}

static void reply_with(struct session *session, cJSON *reply)
{
    push_reply(session, message_of_json(TOPIC_NONE, NULL, reply));
}

void session_fail(struct session *session, const struct refusal *refusal)
{
    if (session->has_failed)
        return;
    session->has_failed = true;
    session->listener.subscription = NULL;
    session->is_replaying = false;
    message_queue_clear(&session->states);
    reply_with(session, reply_error(NULL, refusal));
}

static void hear(struct listener *listener, struct message *message)
{
    struct session *session = (struct session *)listener;
    if (!listener->subscription ||
        !subscription_covers(&session->subscription, message->topic, message->cage))
        return;
    if (topic_is_state(message->topic))
        message_queue_replace(&session->states, message_retain(message));
    else if (!session->is_replaying && (!message->seq || message->seq > session->sent_seq))
        message_queue_push(&session->events, message_retain(message));
    if (session->events.bytes > MAX_QUEUED_BYTES) {
        struct refusal refusal;
        (void)refuse(&refusal, "too_slow",
                     "events were not read in time; subscribe again with "
                     "\"after\" and the last seq, and none is missed");
        message_queue_clear(&session->events);
        session_fail(session, &refusal);
    }
    session->wake(session->user);
}

struct session *session_create(const struct services *services, session_wake_fn *wake, void *user)
{
    struct session *session = NEW(struct session);
    *session = (struct session){.listener = {.hear = hear},
                                .services = services,
                                .wake = wake,
                                .user = user,
                                .n_unsent_replies = 1};
    message_queue_push(&session->events, event_hello(services->engine->config->host,
                                                     store_id(services->engine->store)));
    bus_add(services->bus, &session->listener);
    return session;
}

/* Returns whether the session is gone, or soon will be. */
static bool free_if_destroyed(struct session *session)
{
    if (session->wake)
        return false;
    if (!session->is_answering && !session->is_fetching)
        free(session);
    return true;
}

void session_destroy(struct session *session)
{
    bus_remove(session->services->bus, &session->listener);
    message_queue_clear(&session->events);
    message_queue_clear(&session->states);
    session->wake = NULL;
    free_if_destroyed(session);
}

static struct job *job_create(struct session *session)
{
    struct job *job = NEW(struct job);
    job->work.data = job;
    job->session = session;
    return job;
}

static void job_destroy(struct job *job)
{
    for (size_t i = 0; i < job->n_page; i++)
        message_release(job->page[i]);
    message_release(job->reply);
    request_free(&job->request);
    free(job);
}

static void fetch_page(uv_work_t *work)
{
    struct job *job = work->data;
    job->refusal.code = "store_error";
    struct database *database = database_open_to_read(
        store_folder(job->session->services->engine->store), &job->refusal.error);
    if (database)
        job->n_page = stored_events(database, &job->request.subscription, &job->seq, job->page,
                                    REPLAY_PAGE_EVENTS);
    job->has_failed = !database || !database_finish(database, &job->refusal.error);
}

static void continue_replay(struct session *session);

static void take_page(uv_work_t *work, int status)
{
    (void)status;
    struct job *job = work->data;
    struct session *session = job->session;
    session->is_fetching = false;
    if (!free_if_destroyed(session)) {
        bool is_wanted =
            session->is_replaying && job->subscription_number == session->n_subscriptions;
        for (size_t i = 0; is_wanted && i < job->n_page; i++)
            message_queue_push(&session->events, message_retain(job->page[i]));
        if (is_wanted)
            session->sent_seq = job->seq;
        if (is_wanted && job->has_failed)
            session_fail(session, &job->refusal);
        continue_replay(session);
        session->wake(session->user);
    }
    job_destroy(job);
}

/* Whatever the bus has handed out is in the store, so once the replay has reached that, the rest
 * will come from the bus. */
static void continue_replay(struct session *session)
{
    if (session->is_replaying && session->sent_seq >= bus_last_seq(session->services->bus))
        session->is_replaying = false;
    if (!session->is_replaying || session->is_fetching || session->events.n > REPLAY_PAGE_EVENTS)
        return;
    struct job *job = job_create(session);
    job->request.subscription = session->subscription;
    job->subscription_number = session->n_subscriptions;
    job->seq = session->sent_seq;
    session->is_fetching = true;
    uv_queue_work(session->services->loop, &job->work, fetch_page, take_page);
}

static void subscribe(struct session *session, const struct request *request)
{
    const struct subscription *wanted = &request->subscription;
    uint64_t last_seq = store_status(session->services->engine->store).last_seq;
    struct refusal refusal;
    if (wanted->replays && wanted->after_seq > last_seq) {
        (void)refuse(&refusal, "unknown_seq",
                     "this store ends at seq %" PRIu64 "; is yours from another store?", last_seq);
        reply_with(session, reply_error(request, &refusal));
        return;
    }
    message_queue_clear(&session->states);
    session->subscription = *wanted;
    session->listener.subscription = &session->subscription;
    session->n_subscriptions++;
    session->is_replaying = wanted->replays;
    session->sent_seq = wanted->after_seq;
    reply_with(session, reply_ok(request));
    bus_catch_up(session->services->bus, &session->listener);
    continue_replay(session);
}

static void work_out_answer(uv_work_t *work)
{
    struct job *job = work->data;
    job->reply = message_of_json(TOPIC_NONE, NULL,
                                 answer_from_store(job->session->services->engine, &job->request));
}

static void take_answer(uv_work_t *work, int status)
{
    (void)status;
    struct job *job = work->data;
    struct session *session = job->session;
    session->is_answering = false;
    if (!free_if_destroyed(session))
        push_reply(session, message_retain(job->reply));
    job_destroy(job);
}

bool session_can_take(const struct session *session)
{
    return !session->has_failed && !session->is_answering &&
           session->n_unsent_replies < MAX_UNSENT_REPLIES;
}

void session_take(struct session *session, const char *line, size_t bytes)
{
    const struct services *services = session->services;
    struct job *job = job_create(session);
    if (!request_parse(line, bytes, &job->request, &job->refusal)) {
        reply_with(session, reply_error(&job->request, &job->refusal));
    } else if (job->request.type == REQUEST_SUBSCRIBE) {
        subscribe(session, &job->request);
    } else if (job->request.type == REQUEST_STATUS) {
        reply_with(session, status_reply(services, &job->request));
    } else {
        session->is_answering = true;
        uv_queue_work(services->loop, &job->work, work_out_answer, take_answer);
        return;
    }
    job_destroy(job);
}

struct message *session_next(struct session *session)
{
    /* In turn, so that neither kind starves the other; but never a state before its "ok". */
    bool takes_state = session->states.n && !session->n_unsent_replies &&
                       (session->sends_state_next || !session->events.n);
    session->sends_state_next = !takes_state;
    struct message *message = message_queue_pop(takes_state ? &session->states : &session->events);
    if (message && message->topic == TOPIC_NONE)
        session->n_unsent_replies--;
    continue_replay(session);
    return message;
}

bool session_has_failed(const struct session *session)
{
    return session->has_failed;
}

bool session_expects_more(const struct session *session)
{
    return session->listener.subscription || session->is_answering;
}
