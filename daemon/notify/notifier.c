#include "daemon/notify/notifier.h"

#include "daemon/notify/faults.h"
#include "daemon/notify/notices.h"
#include "daemon/notify/post.h"
#include "daemon/store/posted.h"
#include "daemon/system/log.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* After a crash, at most this many events are searched again for notices. */
    MAX_UNSAVED_EVENTS = 100000,
};
static const double look_every_s = 0.5;
static const double max_round_s = 600;
static const double stop_grace_s = 0.5;

struct notifier {
    struct listener listener; /* It comes first, so that `hear` can find the rest. */
    const struct config *config;
    struct store *store;
    struct bus *bus;
    struct destination *destination;
    struct worker *worker;

    /* The loop's thread writes these. */
    atomic_bool is_stopping;
    _Atomic uint64_t heard_seq;  /* of the last stored event */
    _Atomic uint64_t notice_seq; /* No notice is later. */
    pthread_mutex_t faults_lock;
    struct faults *faults;

    /* These are the worker's own. */
    struct post post;   /* It has no parts between posts. */
    char *told_faults;  /* These are saved when the post is done with. It may be NULL. */
    uint64_t taken_seq; /* The notices up to this are done with, or are in the post. */
    uint64_t saved_seq; /* The store has this as done with. */
    bool has_logged[POSTING_REFUSED + 1]; /* since the last delivery */
};

static void hear_health(struct notifier *notifier, const struct message *message)
{
    cJSON *json = cJSON_Parse(message->text);
    const char *state = json_text(json, "state"), *detail = json_text(json, "detail");
    pthread_mutex_lock(&notifier->faults_lock);
    for (enum health health = 0; state && health < N_HEALTHS; health++)
        if (strcmp(state, health_words[health].name) == 0)
            faults_set_health(notifier->faults, message->cage.name, health, detail ? detail : "",
                              clock_steady_s(system_clock));
    pthread_mutex_unlock(&notifier->faults_lock);
    cJSON_Delete(json);
}

static void hear(struct listener *listener, struct message *message)
{
    struct notifier *notifier = (struct notifier *)listener;
    if (message->topic == TOPIC_HEALTH)
        hear_health(notifier, message);
    if (message->seq && message->topic == TOPIC_NOTICE)
        notifier->notice_seq = message->seq;
    if (message->seq)
        notifier->heard_seq = message->seq;
}

static void save_progress(struct notifier *notifier)
{
    struct transaction *transaction = transaction_create();
    transaction_add_posted_seq(transaction, notifier->taken_seq);
    if (notifier->told_faults)
        transaction_add_posted_faults(transaction, notifier->told_faults);
    store_save(notifier->store, transaction);
    notifier->saved_seq = notifier->taken_seq;
}

static void log_attempt(struct notifier *notifier, const struct attempt *attempt)
{
    bool *has_logged = notifier->has_logged;
    if (attempt->delivery == POSTING_DONE) {
        if (has_logged[POSTING_FAILED] || has_logged[POSTING_REFUSED])
            log_info("posting works again");
        has_logged[POSTING_FAILED] = has_logged[POSTING_REFUSED] = false;
    } else if (!has_logged[attempt->delivery] && !notifier->is_stopping) {
        has_logged[attempt->delivery] = true;
        log_warning("%s: %s",
                    attempt->delivery == POSTING_FAILED
                        ? "cannot post, and will keep trying"
                        : "a post was dropped, as others will be while this lasts",
                    attempt->cause.message);
    }
}

static struct news take_faults(struct notifier *notifier)
{
    pthread_mutex_lock(&notifier->faults_lock);
    struct news news = faults_take_news(notifier->faults, clock_steady_s(system_clock),
                                        clock_wall_offset_s(system_clock));
    notifier->told_faults = news.text ? faults_told(notifier->faults) : NULL;
    pthread_mutex_unlock(&notifier->faults_lock);
    return news;
}

/* The store is read only when the bus has shown that it may hold a new notice. */
static struct news take_notices(struct notifier *notifier)
{
    uint64_t heard_seq = notifier->heard_seq; /* Reading it first cannot skip a notice. */
    if (notifier->notice_seq <= notifier->taken_seq) {
        notifier->taken_seq = heard_seq;
        return (struct news){0};
    }
    struct attempt failure = {POSTING_FAILED};
    struct database *database = store_connect(notifier->store, &failure.cause);
    struct news news = {0};
    uint64_t seq = notifier->taken_seq;
    if (database) {
        database_interrupt_when(database, &notifier->is_stopping);
        news = notices_take_news(database, &seq, heard_seq);
    }
    if (database && (database_finish(database, &failure.cause) || news.text))
        notifier->taken_seq = seq;
    else
        log_attempt(notifier, &failure);
    return news;
}

static bool begin_post(struct notifier *notifier)
{
    struct news news = take_faults(notifier);
    if (!news.text)
        news = take_notices(notifier);
    if (!news.text)
        return false;
    char *title = memory_format("squeakd on %s: %s", notifier->config->host, news.subject);
    notifier->post =
        (struct post){.parts = post_parts_of(notifier->config->notify.format, title, news.text)};
    free(title);
    free(news.text);
    return true;
}

static void drop_post(struct notifier *notifier)
{
    post_parts_free(&notifier->post.parts);
    free(notifier->told_faults);
    notifier->told_faults = NULL;
}

static double post_next(void *user)
{
    struct notifier *notifier = user;
    struct post *post = &notifier->post;
    if (!post->parts.n && !begin_post(notifier)) {
        if (notifier->taken_seq > notifier->saved_seq + MAX_UNSAVED_EVENTS)
            save_progress(notifier);
        return look_every_s;
    }
    struct attempt attempt = post_try(post, notifier->destination);
    log_attempt(notifier, &attempt);
    if (attempt.delivery == POSTING_REFUSED || post->n_sent == post->parts.n) {
        save_progress(notifier);
        drop_post(notifier);
    }
    return post->wait_s;
}

/* Returns whether the last run posted. If so, `seq` and `told_faults` are as it left them. */
static bool read_progress(struct store *store, uint64_t *seq, char **told_faults)
{
    struct error error;
    struct database *database = store_connect(store, &error);
    bool has_posted = database && stored_posted_seq(database, seq);
    *told_faults = has_posted ? stored_posted_faults(database) : NULL;
    if (!database || !database_finish(database, &error))
        log_warning("cannot tell whether notices were waiting to be posted: %s", error.message);
    return has_posted;
}

static void forget_progress(struct store *store)
{
    char *told_faults;
    if (read_progress(store, &(uint64_t){0}, &told_faults)) {
        struct transaction *transaction = transaction_create();
        transaction_forget_posted(transaction);
        store_save(store, transaction);
    }
    free(told_faults);
}

static void resume(struct notifier *notifier)
{
    notifier->heard_seq = notifier->notice_seq = notifier->taken_seq = bus_last_seq(notifier->bus);
    char *told_faults;
    if (read_progress(notifier->store, &notifier->taken_seq, &told_faults))
        notifier->saved_seq = notifier->taken_seq;
    else
        save_progress(notifier);
    notifier->faults = faults_create(notifier->config->notify.fault_after_s, told_faults);
    free(told_faults);
}

bool notifier_start(const struct config *config, struct store *store, struct bus *bus,
                    struct notifier **started, struct error *error)
{
    *started = NULL;
    if (!notify_is_on(&config->notify)) {
        forget_progress(store);
        return true;
    }
    struct destination *destination = destination_open(&config->notify, error);
    if (!destination)
        return false;
    struct notifier *notifier = *started = NEW(struct notifier);
    *notifier = (struct notifier){.listener = {.hear = hear},
                                  .config = config,
                                  .store = store,
                                  .bus = bus,
                                  .destination = destination};
    pthread_mutex_init(&notifier->faults_lock, NULL);
    resume(notifier);
    bus_add(bus, &notifier->listener);
    notifier->worker = worker_start((struct worker_job){
        .name = "post", .max_round_s = max_round_s, .round = post_next, .user = notifier});
    return true;
}

void notifier_ask_to_stop(struct notifier *notifier)
{
    if (!notifier)
        return;
    notifier->is_stopping = true;
    destination_give_up_after(notifier->destination, stop_grace_s);
    worker_ask_to_stop(notifier->worker);
}

void notifier_stop(struct notifier *notifier)
{
    if (!notifier)
        return;
    notifier_ask_to_stop(notifier);
    worker_stop(notifier->worker);
    bus_remove(notifier->bus, &notifier->listener);
    drop_post(notifier);
    faults_destroy(notifier->faults);
    pthread_mutex_destroy(&notifier->faults_lock);
    destination_close(notifier->destination);
    free(notifier);
}
