#include "daemon/pipeline/mapper.h"

#include "core/numbers.h"
#include "daemon/pipeline/chart.h"
#include "daemon/store/maps.h"
#include "daemon/system/clock.h"
#include "daemon/system/worker.h"

#include <pthread.h>
#include <stdlib.h>

static const double state_save_s = 30;
static const double idle_check_s = 0.5;     /* for expiry, and for newly named calls */
static const double shortest_step_s = 0.05; /* no subscriber wants more maps than this allows */

struct lane {
    struct mapper *mapper;
    struct lane *_Atomic next;
    atomic_bool is_open, wants_announcing;

    /* The stepping thread's own. Times of saving are those of the calls. */
    struct chart chart;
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
    struct outlet outlet;
    struct worker *worker;
    struct lane *_Atomic lanes;
};

static void save_state(struct lane *lane, double now_s)
{
    struct map_view view = map_view(lane->chart.map);
    store_offer(lane->mapper->store,
                record_of_map_state(lane->chart.cage, lane->chart.preset, &view));
    lane->saved_s = now_s;
    lane->is_unsaved = false;
}

static void announce(struct lane *lane, bool has_new_calls, bool is_last)
{
    struct mapper *mapper = lane->mapper;
    struct message *event = chart_event(&lane->chart);
    if (has_new_calls &&
        (is_last || fabs(lane->latest_call_s - lane->snapshot_s) >= mapper->config.snapshot_s)) {
        store_offer(mapper->store, record_of_map_snapshot(event, lane->latest_call_s));
        lane->snapshot_s = lane->latest_call_s;
    }
    if (lane->is_open)
        outlet_publish(mapper->outlet, event);
    else
        message_release(event);
}

static void step(struct lane *lane, bool is_last)
{
    struct mapper *mapper = lane->mapper;
    pthread_mutex_lock(&lane->lock);
    struct map_point *points = lane->waiting;
    size_t n = lane->n_waiting;
    uint64_t n_skipped = lane->n_skipped;
    lane->waiting = NULL;
    lane->n_waiting = lane->n_skipped = 0;
    pthread_mutex_unlock(&lane->lock);

    lane->stepped_at_s = clock_steady_s();
    if (n)
        lane->latest_call_s = points[n - 1].time_s;
    double now_s = mapper->worker ? fmax(clock_wall_s(), lane->latest_call_s) : lane->latest_call_s;
    map_skip(lane->chart.map, n_skipped);
    bool has_changed =
        chart_step(&lane->chart, points, n,
                   mapper->config.max_age_s > 0 ? now_s - mapper->config.max_age_s : -INFINITY);
    free(points);

    lane->is_unsaved |= has_changed;
    bool is_awaited =
        atomic_exchange(&lane->wants_announcing, false) && map_view(lane->chart.map).n;
    if (has_changed || is_awaited)
        announce(lane, n > 0, is_last);
    if (lane->is_unsaved && (is_last || fabs(now_s - lane->saved_s) >= state_save_s))
        save_state(lane, now_s);
}

/* On the steady clock. */
static double next_step_s(struct lane *lane)
{
    size_t step_slices = (size_t)lane->mapper->config.step_slices;
    pthread_mutex_lock(&lane->lock);
    double due_s = lane->stepped_at_s + idle_check_s;
    if (lane->n_waiting >= step_slices || lane->wants_announcing)
        due_s = 0;
    else if (lane->n_waiting)
        due_s = lane->waiting_since_s + (double)step_slices * SLICE_MS / 1e3;
    pthread_mutex_unlock(&lane->lock);
    return fmax(due_s, lane->stepped_at_s + shortest_step_s);
}

/* One step for each lane that is due, so that a busy cage cannot starve another. */
static double map_round(void *user)
{
    struct mapper *mapper = user;
    double soonest_s = INFINITY;
    for (struct lane *lane = mapper->lanes; lane; lane = lane->next) {
        if (next_step_s(lane) <= clock_steady_s())
            step(lane, false);
        soonest_s = fmin(soonest_s, next_step_s(lane));
    }
    return soonest_s - clock_steady_s();
}

struct mapper *mapper_create(const struct map_config *config, struct store *store,
                             struct outlet outlet, bool is_live)
{
    struct mapper *mapper = NEW(struct mapper);
    *mapper = (struct mapper){.config = *config, .store = store, .outlet = outlet, .worker = NULL};
    if (is_live)
        mapper->worker = worker_start((struct worker_job){.name = "map",
                                                          .niceness = 10,
                                                          .patience_s = 300,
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
    for (struct lane *lane = mapper->lanes, *next; lane; lane = next) {
        next = lane->next;
        step(lane, true);
        chart_free(&lane->chart);
        pthread_mutex_destroy(&lane->lock);
        free(lane);
    }
    free(mapper);
}

struct lane *mapper_open_lane(struct mapper *mapper, const struct cage_config *cage,
                              struct lexicon *lexicon, struct database *database)
{
    enum preset preset = (enum preset)cage->preset;
    struct lane *lane = mapper->lanes;
    while (lane && (strcmp(lane->chart.cage, cage->name) != 0 || lane->chart.preset != preset ||
                    lane->chart.lexicon != lexicon))
        lane = lane->next;
    if (!lane) {
        lane = NEW(struct lane);
        lane->mapper = mapper;
        lane->chart = chart_create(cage->name, preset, &mapper->config, mapper->store, lexicon);
        stored_map_resume(database, cage->name, preset, lane->chart.map);
        pthread_mutex_init(&lane->lock, NULL);
        lane->next = mapper->lanes;
        mapper->lanes = lane;
    }
    lane->is_open = lane->wants_announcing = true;
    worker_wake(mapper->worker);
    return lane;
}

void mapper_close_lane(struct lane *lane)
{
    /* On files the last step comes after the cage has closed, and is still announced. */
    lane->is_open = !lane->mapper->worker;
}

void mapper_add(struct lane *lane, const struct heard_call *heard)
{
    struct mapper *mapper = lane->mapper;
    size_t window = (size_t)mapper->config.window_slices;
    pthread_mutex_lock(&lane->lock);
    if (!lane->n_waiting)
        lane->waiting_since_s = clock_steady_s();
    if (lane->n_waiting > 2 * window) {
        size_t n_dropped = lane->n_waiting - window;
        memmove(lane->waiting, lane->waiting + n_dropped, window * sizeof *lane->waiting);
        lane->n_skipped += n_dropped;
        lane->n_waiting = window;
    }
    RESERVE(lane->waiting, lane->capacity, lane->n_waiting + heard->call->n_slices);
    points_of_call(lane->waiting + lane->n_waiting, heard->call->slices, heard->call->n_slices,
                   heard->id, heard->labelling.verdict.label, heard->time_s);
    lane->n_waiting += heard->call->n_slices;
    bool is_full = lane->n_waiting >= (size_t)mapper->config.step_slices;
    pthread_mutex_unlock(&lane->lock);
    if (mapper->worker)
        worker_wake(mapper->worker);
    else if (is_full)
        step(lane, false);
}

bool mapper_is_hung(const struct mapper *mapper)
{
    return mapper && worker_is_hung(mapper->worker);
}
