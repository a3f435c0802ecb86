#include "daemon/map/mapper.h"

#include "daemon/store/maps.h"
#include "daemon/system/handoff.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const double state_save_s = 30;
static const double idle_check_s = 0.5; /* for expiry, and for changes of the dictionary */
static const double min_summary_s = 1;  /* from one summary of a map to its next */
/* Maps that are far behind need long last steps, and a stop must not wait for them all. */
static const double max_closing_s = 2;

struct waiting_call {
    size_t n_points;
    struct map_point points[];
};

struct map_queue {
    struct mapper *mapper;
    struct map_queue *next;
    atomic_bool is_open, wants_announcing;
    struct handoff waiting; /* read under the lock */
    atomic_size_t n_waiting_points;
    _Atomic double waiting_since_s;
    struct live_dictionary *opened_with, *_Atomic labelled_by;

    /* The stepping thread's own. Times of saving are those of the calls. */
    struct cage_map map;
    double stepped_at_s, latest_call_s, saved_s, snapshot_s;
    bool is_unsaved;
    double summarised_at_s; /* on the steady clock */
    bool is_summary_stale;

    pthread_mutex_t lock; /* other threads only try it */
    uint64_t n_skipped;
};

struct mapper {
    struct map_config config;
    struct mapper_options options;
    struct worker *worker;
    struct map_queue *_Atomic queues;
    atomic_bool is_closing;
};

static void save_state(struct map_queue *queue, double now_s)
{
    struct map_view view = map_view(queue->map.map);
    struct transaction *transaction = transaction_create();
    transaction_add_map_state(transaction, queue->map.cage.name, queue->map.preset, &view);
    store_offer(queue->mapper->options.store, transaction);
    queue->saved_s = now_s;
    queue->is_unsaved = false;
}

static void announce(struct map_queue *queue, bool has_new_calls, bool is_last)
{
    struct mapper *mapper = queue->mapper;
    struct message *event = cage_map_event(&queue->map, TOPIC_MAP);
    if (has_new_calls &&
        (is_last || fabs(queue->latest_call_s - queue->snapshot_s) >= mapper->config.snapshot_s)) {
        struct transaction *transaction = transaction_create();
        transaction_add_map_snapshot(transaction, event, queue->latest_call_s);
        store_offer(mapper->options.store, transaction);
        queue->snapshot_s = queue->latest_call_s;
    }
    if (queue->is_open)
        event_sink_publish(mapper->options.sink, event);
    else
        message_release(event);
}

/* A change that comes too soon after the last summary goes out at a later check. A batch has no
 * subscribers, and prints every event, so it makes none. */
static void summarise(struct map_queue *queue)
{
    const struct mapper_options *options = &queue->mapper->options;
    if (!queue->is_summary_stale || !queue->is_open || options->threading == CALLERS_THREAD ||
        queue->stepped_at_s < queue->summarised_at_s + min_summary_s)
        return;
    event_sink_publish(options->sink, cage_map_event(&queue->map, TOPIC_MAP_SUMMARY));
    queue->summarised_at_s = queue->stepped_at_s;
    queue->is_summary_stale = false;
}

/* Under the lock. NULL if none waits. */
static struct waiting_call *pop_call(struct map_queue *queue)
{
    struct waiting_call *call = handoff_pop(&queue->waiting);
    if (call)
        queue->n_waiting_points -= call->n_points;
    return call;
}

/* The caller frees them. */
static struct map_point *take_points(struct map_queue *queue, size_t *count)
{
    struct map_point *points = NULL;
    size_t capacity = 0;
    *count = 0;
    pthread_mutex_lock(&queue->lock);
    for (struct waiting_call *call; (call = pop_call(queue)); free(call)) {
        RESERVE(points, capacity, *count + call->n_points);
        memcpy(points + *count, call->points, call->n_points * sizeof *points);
        *count += call->n_points;
    }
    uint64_t n_skipped = queue->n_skipped;
    queue->n_skipped = 0;
    pthread_mutex_unlock(&queue->lock);
    map_skip(queue->map.map, n_skipped);
    return points;
}

static void step(struct map_queue *queue, bool is_last)
{
    const struct mapper *mapper = queue->mapper;
    size_t n;
    struct map_point *points = take_points(queue, &n);
    queue->stepped_at_s = clock_steady_s(mapper->options.clock);
    if (n)
        queue->latest_call_s = points[n - 1].time_s;
    /* Files, and a fast simulation, run ahead of the clock. */
    double now_s = fmax(clock_wall_s(mapper->options.clock), queue->latest_call_s);
    double oldest_s = mapper->config.max_age_s > 0 ? now_s - mapper->config.max_age_s : -INFINITY;
    bool has_changed = map_step(queue->map.map, points, n, oldest_s);
    free(points);
    has_changed |= map_labels_follow(&queue->map.labels, queue->map.map, queue->labelled_by, n > 0);

    queue->is_unsaved |= has_changed;
    bool is_awaited =
        atomic_exchange(&queue->wants_announcing, false) && map_view(queue->map.map).n;
    if (has_changed || is_awaited)
        announce(queue, n > 0, is_last);
    queue->is_summary_stale |= has_changed || is_awaited;
    summarise(queue);
    if (queue->is_unsaved && (is_last || fabs(now_s - queue->saved_s) >= state_save_s))
        save_state(queue, now_s);
}

static void close_without_step(struct map_queue *queue)
{
    if (queue->is_unsaved)
        save_state(queue, queue->latest_call_s);
    for (struct waiting_call *call; (call = pop_call(queue));)
        free(call);
}

/* On the steady clock. Fewer slices than make a step wait no longer than a step's would last. */
static double next_step_s(const struct map_queue *queue)
{
    size_t step_slices = (size_t)queue->mapper->config.step_slices;
    size_t n_waiting = queue->n_waiting_points;
    double due_s = queue->stepped_at_s + idle_check_s;
    if (n_waiting >= step_slices || queue->wants_announcing)
        due_s = 0;
    else if (n_waiting)
        due_s = queue->waiting_since_s + (double)step_slices * SLICE_MS / 1e3;
    return fmax(due_s, queue->stepped_at_s + queue->mapper->options.min_step_s);
}

/* One step for each map that is due, so that a busy cage cannot starve another. */
static double map_round(void *user)
{
    struct mapper *mapper = user;
    double soonest_s = INFINITY;
    for (struct map_queue *queue = mapper->queues; queue && !mapper->is_closing;
         queue = queue->next) {
        if (next_step_s(queue) <= clock_steady_s(mapper->options.clock))
            step(queue, false);
        soonest_s = fmin(soonest_s, next_step_s(queue));
    }
    return soonest_s - clock_steady_s(mapper->options.clock);
}

struct mapper *mapper_create(const struct map_config *config, struct mapper_options options)
{
    struct mapper *mapper = NEW(struct mapper);
    mapper->config = *config;
    mapper->options = options;
    mapper->worker = worker_start((struct worker_job){.name = "map",
                                                      .threading = options.threading,
                                                      .niceness = options.niceness,
                                                      .max_round_s = 300,
                                                      .round = map_round,
                                                      .user = mapper});
    return mapper;
}

void mapper_set_niceness(struct mapper *mapper, int niceness)
{
    worker_set_niceness(mapper->worker, niceness);
}

void mapper_destroy(struct mapper *mapper)
{
    if (!mapper)
        return;
    mapper->is_closing = true;
    worker_stop(mapper->worker);
    double until_s = clock_steady_s(mapper->options.clock) + max_closing_s;
    for (struct map_queue *queue = mapper->queues, *next; queue; queue = next) {
        next = queue->next;
        if (clock_steady_s(mapper->options.clock) < until_s)
            step(queue, true);
        else
            close_without_step(queue);
        cage_map_free(&queue->map);
        pthread_mutex_destroy(&queue->lock);
        free(queue);
    }
    free(mapper);
}

struct map_queue *mapper_open_queue(struct mapper *mapper, const struct cage_config *cage,
                                    struct live_dictionary *live, struct database *database)
{
    enum preset preset = (enum preset)cage->preset;
    struct map_queue *queue = mapper->queues;
    while (queue && (strcmp(queue->map.cage.name, cage->name) != 0 || queue->map.preset != preset ||
                     queue->opened_with != live))
        queue = queue->next;
    if (!queue) {
        queue = NEW(struct map_queue);
        queue->mapper = mapper;
        queue->map = cage_map_create(cage_id_of(cage->name, cage->host), preset, &mapper->config,
                                     mapper->options.store);
        queue->map.labels.waits_for_store = mapper->options.threading == CALLERS_THREAD;
        queue->labelled_by = queue->opened_with = live;
        queue->summarised_at_s = -INFINITY;
        stored_map_resume(database, cage->name, preset, queue->map.map);
        pthread_mutex_init(&queue->lock, NULL);
        queue->next = mapper->queues;
        mapper->queues = queue;
    }
    queue->is_open = queue->wants_announcing = true;
    worker_wake(mapper->worker);
    return queue;
}

void mapper_use_labels_of(struct map_queue *queue, struct live_dictionary *live)
{
    queue->labelled_by = live;
}

void mapper_close_queue(struct map_queue *queue)
{
    queue->is_open = false;
}

/* A starved mapper must not let memory grow, and would show only the latest window anyway. */
static void drop_backlog(struct map_queue *queue)
{
    size_t window = (size_t)queue->mapper->config.window_slices;
    if (queue->n_waiting_points <= 2 * window || pthread_mutex_trylock(&queue->lock) != 0)
        return;
    for (struct waiting_call *call; queue->n_waiting_points > window && (call = pop_call(queue));
         free(call))
        queue->n_skipped += call->n_points;
    pthread_mutex_unlock(&queue->lock);
}

void mapper_add(struct map_queue *queue, const struct call_row *call, const struct slice *slices,
                size_t n_slices)
{
    struct waiting_call *waiting =
        memory_zeroed(1, sizeof *waiting + n_slices * sizeof *waiting->points);
    waiting->n_points = n_slices;
    points_of_call(waiting->points, slices, n_slices, call->id, call->labelling.match.label,
                   call->time_s);
    drop_backlog(queue);
    if (!queue->n_waiting_points)
        queue->waiting_since_s = clock_steady_s(queue->mapper->options.clock);
    queue->n_waiting_points += n_slices;
    handoff_push(&queue->waiting, waiting);
    worker_wake(queue->mapper->worker);
}
