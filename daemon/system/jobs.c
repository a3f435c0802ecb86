#include "daemon/system/jobs.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MAX_BYTES_AT_HAND = 4 << 20,
    MAX_BYTES_PER_THREAD = 64 << 20,
};

struct given {
    struct given *next;
    void *piece;
    size_t bytes;
};

struct item {
    struct given *first, *last;
    size_t bytes;
    size_t bytes_in_wait; /* as it came to be at hand */
    bool is_done;
};

struct jobs {
    struct jobs_plan plan;
    pthread_t *threads;
    pthread_mutex_t lock;
    pthread_cond_t has_piece, has_room;
    struct item *items;
    size_t n_begun, at_hand, bytes;
    bool is_finishing, is_waited_for;
};

static void *run_thread(void *user)
{
    struct jobs *jobs = user;
    pthread_mutex_lock(&jobs->lock);
    while (!jobs->is_finishing && jobs->n_begun < jobs->plan.n_items) {
        size_t item = jobs->n_begun++;
        pthread_mutex_unlock(&jobs->lock);
        jobs->plan.work(jobs->plan.user, jobs, item);
        pthread_mutex_lock(&jobs->lock);
        jobs->items[item].is_done = true;
        pthread_cond_signal(&jobs->has_piece);
    }
    pthread_mutex_unlock(&jobs->lock);
    return NULL;
}

struct jobs *jobs_start(struct jobs_plan plan)
{
    struct jobs *jobs = NEW(struct jobs);
    jobs->plan = plan;
    jobs->plan.n_threads = size_min(plan.n_threads, plan.n_items);
    jobs->items = NEW_ARRAY(struct item, plan.n_items);
    jobs->threads = NEW_ARRAY(pthread_t, jobs->plan.n_threads);
    pthread_mutex_init(&jobs->lock, NULL);
    pthread_cond_init(&jobs->has_piece, NULL);
    pthread_cond_init(&jobs->has_room, NULL);
    for (size_t i = 0; i < jobs->plan.n_threads; i++) {
        if (pthread_create(&jobs->threads[i], NULL, run_thread, jobs))
            abort();
        pthread_setname_np(jobs->threads[i], "file");
    }
    return jobs;
}

/* The item at hand has a limit of its own, or later ones could hold it up for good. It need not
 * stand still while what it had gathered is taken. */
static bool has_room(const struct jobs *jobs, size_t item)
{
    if (jobs->plan.has_one_core)
        return jobs->is_waited_for && !jobs->items[item].first;
    return item == jobs->at_hand ? jobs->items[item].bytes <
                                       size_max(MAX_BYTES_AT_HAND, jobs->items[item].bytes_in_wait)
                                 : jobs->bytes < jobs->plan.n_threads * MAX_BYTES_PER_THREAD;
}

bool jobs_give(struct jobs *jobs, size_t item, void *piece, size_t bytes)
{
    struct given *given = NEW(struct given);
    *given = (struct given){.piece = piece, .bytes = bytes};
    pthread_mutex_lock(&jobs->lock);
    struct item *own = &jobs->items[item];
    *(own->first ? &own->last->next : &own->first) = given;
    own->last = given;
    own->bytes += bytes;
    jobs->bytes += bytes;
    if (item == jobs->at_hand)
        pthread_cond_signal(&jobs->has_piece);
    while (!jobs->is_finishing && !has_room(jobs, item))
        pthread_cond_wait(&jobs->has_room, &jobs->lock);
    bool is_wanted = !jobs->is_finishing;
    pthread_mutex_unlock(&jobs->lock);
    return is_wanted;
}

void *jobs_take(struct jobs *jobs)
{
    pthread_mutex_lock(&jobs->lock);
    struct item *item = &jobs->items[jobs->at_hand];
    jobs->is_waited_for = true;
    if (jobs->plan.has_one_core)
        pthread_cond_broadcast(&jobs->has_room);
    while (!item->first && !item->is_done)
        pthread_cond_wait(&jobs->has_piece, &jobs->lock);
    jobs->is_waited_for = false;
    struct given *given = item->first;
    void *piece = given ? given->piece : NULL;
    if (given) {
        item->first = given->next;
        item->bytes -= given->bytes;
        jobs->bytes -= given->bytes;
    } else if (++jobs->at_hand < jobs->plan.n_items) {
        item[1].bytes_in_wait = item[1].bytes;
    }
    pthread_cond_broadcast(&jobs->has_room);
    pthread_mutex_unlock(&jobs->lock);
    free(given);
    return piece;
}

void jobs_finish(struct jobs *jobs)
{
    pthread_mutex_lock(&jobs->lock);
    jobs->is_finishing = true;
    pthread_cond_broadcast(&jobs->has_room);
    pthread_mutex_unlock(&jobs->lock);
    for (size_t i = 0; i < jobs->plan.n_threads; i++)
        pthread_join(jobs->threads[i], NULL);
    while (jobs->at_hand < jobs->n_begun) {
        void *piece = jobs_take(jobs);
        if (piece)
            jobs->plan.discard(piece);
    }
    pthread_cond_destroy(&jobs->has_piece);
    pthread_cond_destroy(&jobs->has_room);
    pthread_mutex_destroy(&jobs->lock);
    free(jobs->threads);
    free(jobs->items);
    free(jobs);
}
