#include "daemon/map/mapper.h"

#include "core/numbers.h"
#include "daemon/map/cage_map.h"
#include "daemon/store/maps.h"
#include "daemon/system/clock.h"
#include "daemon/system/worker.h"

#include <pthread.h>
#include <stdlib.h>

static const double state_save_s = 30;
static const double idle_check_s = 0.5; /* for expiry, and for newly named calls */
static const double min_step_s = 0.05;  /* no subscriber wants more maps than this allows */

struct map_queue {
    struct mapper *mapper;
    struct map_queue *_Atomic next;
    atomic_bool is_open, wants_announcing;

    /* The stepping thread's own. Times of saving are those of the calls. */
    struct cage_map cage_map;
    double stepped_at_s, latest_call_s, saved_s, snapshot_s;
    bool is_unsaved;

    pthread_mutex_t lock;
    struct map_point *waiting;
    size_t n_waiting, capacity;
    uint64_t n_skipped;
    double waiting_since_s;
};

struct mapper {
    struct map_config config;
    struct store *store;
    struct event_sink sink;
    struct worker *worker;
    struct map_queue *_Atomic queues;
};

static void save_state(struct map_queue *map_queue, double now_s)
{
    struct map_view view = map_view(map_queue->cage_map.map);
    store_offer(
        map_queue->mapper->store,
        transaction_of_map_state(map_queue->cage_map.cage, map_queue->cage_map.preset, &view));
    map_queue->saved_s = now_s;
    map_queue->is_unsaved = false;
}

static void announce(struct map_queue *map_queue, bool has_new_calls, bool is_last)
{
    struct mapper *mapper = map_queue->mapper;
    struct message *event = cage_map_event(&map_queue->cage_map);
    if (has_new_calls && (is_last || fabs(map_queue->latest_call_s - map_queue->snapshot_s) >=
                                         mapper->config.snapshot_s)) {
        store_offer(mapper->store, transaction_of_map_snapshot(event, map_queue->latest_call_s));
        map_queue->snapshot_s = map_queue->latest_call_s;
    }
    if (map_queue->is_open)
        event_sink_publish(mapper->sink, event);
    else
        message_release(event);
}

static void step(struct map_queue *map_queue, bool is_last)
{
    struct mapper *mapper = map_queue->mapper;
    pthread_mutex_lock(&map_queue->lock);
    struct map_point *points = map_queue->waiting;
    size_t n = map_queue->n_waiting;
    uint64_t n_skipped = map_queue->n_skipped;
    map_queue->waiting = NULL;
    map_queue->n_waiting = map_queue->n_skipped = 0;
    pthread_mutex_unlock(&map_queue->lock);

    map_queue->stepped_at_s = clock_steady_s(system_clock);
    if (n)
        map_queue->latest_call_s = points[n - 1].time_s;
    double now_s = mapper->worker ? fmax(clock_wall_s(system_clock), map_queue->latest_call_s)
                                  : map_queue->latest_call_s;
    map_skip(map_queue->cage_map.map, n_skipped);
    bool has_changed =
        cage_map_step(&map_queue->cage_map, points, n,
                      mapper->config.max_age_s > 0 ? now_s - mapper->config.max_age_s : -INFINITY);
    free(points);

    map_queue->is_unsaved |= has_changed;
    bool is_awaited =
        atomic_exchange(&map_queue->wants_announcing, false) && map_view(map_queue->cage_map.map).n;
    if (has_changed || is_awaited)
        announce(map_queue, n > 0, is_last);
    if (map_queue->is_unsaved && (is_last || fabs(now_s - map_queue->saved_s) >= state_save_s))
        save_state(map_queue, now_s);
}

/* On the steady clock. */
static double next_step_s(struct map_queue *map_queue)
{
    size_t step_slices = (size_t)map_queue->mapper->config.step_slices;
    pthread_mutex_lock(&map_queue->lock);
    double due_s = map_queue->stepped_at_s + idle_check_s;
    if (map_queue->n_waiting >= step_slices || map_queue->wants_announcing)
        due_s = 0;
    else if (map_queue->n_waiting)
        due_s = map_queue->waiting_since_s + (double)step_slices * SLICE_MS / 1e3;
    pthread_mutex_unlock(&map_queue->lock);
    return fmax(due_s, map_queue->stepped_at_s + min_step_s);
}

/* One step for each lane that is due, so that a busy cage cannot starve another. */
static double map_round(void *user)
{
    struct mapper *mapper = user;
    double soonest_s = INFINITY;
    for (struct map_queue *map_queue = mapper->queues; map_queue; map_queue = map_queue->next) {
        if (next_step_s(map_queue) <= clock_steady_s(system_clock))
            step(map_queue, false);
        soonest_s = fmin(soonest_s, next_step_s(map_queue));
    }
    return soonest_s - clock_steady_s(system_clock);
}

struct mapper *mapper_create(const struct map_config *config, struct store *store,
                             struct event_sink sink, bool is_live)
{
    struct mapper *mapper = NEW(struct mapper);
    *mapper = (struct mapper){.config = *config, .store = store, .sink = sink, .worker = NULL};
    if (is_live)
        mapper->worker = worker_start((struct worker_job){.name = "map",
                                                          .niceness = 10,
                                                          .max_round_s = 300,
                                                          .round = map_round,
                                                          .finish = NULL,
                                                          .user = mapper});
    return mapper;
}

void mapper_destroy(struct mapper *mapper)
{
    if (!mapper)
        return;
    worker_stop(mapper->worker);
    for (struct map_queue *map_queue = mapper->queues, *next; map_queue; map_queue = next) {
        next = map_queue->next;
        step(map_queue, true);
        cage_map_free(&map_queue->cage_map);
        pthread_mutex_destroy(&map_queue->lock);
        free(map_queue);
    }
    free(mapper);
}

struct map_queue *mapper_open_map_queue(struct mapper *mapper, const struct cage_config *cage,
                                        struct live_dictionary *live, struct database *database)
{
    enum preset preset = (enum preset)cage->preset;
    struct map_queue *map_queue = mapper->queues;
    while (map_queue && (strcmp(map_queue->cage_map.cage, cage->name) != 0 ||
                         map_queue->cage_map.preset != preset || map_queue->cage_map.live != live))
        map_queue = map_queue->next;
    if (!map_queue) {
        map_queue = NEW(struct map_queue);
        map_queue->mapper = mapper;
        map_queue->cage_map =
            cage_map_create(cage->name, preset, &mapper->config, mapper->store, live);
        stored_map_resume(database, cage->name, preset, map_queue->cage_map.map);
        pthread_mutex_init(&map_queue->lock, NULL);
        map_queue->next = mapper->queues;
        mapper->queues = map_queue;
    }
    map_queue->is_open = map_queue->wants_announcing = true;
    if (mapper->worker)
        worker_wake(mapper->worker);
    return map_queue;
}

void mapper_close_map_queue(struct map_queue *map_queue)
{
    /* On files the last step comes after the cage has closed, and is still announced. */
    map_queue->is_open = !map_queue->mapper->worker;
}

void mapper_add(struct map_queue *map_queue, const struct heard_call *heard)
{
    struct mapper *mapper = map_queue->mapper;
    size_t window = (size_t)mapper->config.window_slices;
    pthread_mutex_lock(&map_queue->lock);
    if (!map_queue->n_waiting)
        map_queue->waiting_since_s = clock_steady_s(system_clock);
    if (map_queue->n_waiting > 2 * window) {
        size_t n_dropped = map_queue->n_waiting - window;
        memmove(map_queue->waiting, map_queue->waiting + n_dropped,
                window * sizeof *map_queue->waiting);
        map_queue->n_skipped += n_dropped;
        map_queue->n_waiting = window;
    }
    RESERVE(map_queue->waiting, map_queue->capacity, map_queue->n_waiting + heard->call->n_slices);
    points_of_call(map_queue->waiting + map_queue->n_waiting, heard->call->slices,
                   heard->call->n_slices, heard->id, heard->labelling.verdict.label, heard->time_s);
    map_queue->n_waiting += heard->call->n_slices;
    bool is_full = map_queue->n_waiting >= (size_t)mapper->config.step_slices;
    pthread_mutex_unlock(&map_queue->lock);
    if (mapper->worker)
        worker_wake(mapper->worker);
    else if (is_full)
        step(map_queue, false);
}

bool mapper_is_hung(const struct mapper *mapper)
{
    return mapper && worker_is_hung(mapper->worker);
}
