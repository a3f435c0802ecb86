#include "daemon/engine/pauses.h"

#include "daemon/store/trials.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct pauses {
    pthread_mutex_t lock;
    struct pause *items; /* They are in the order in which they began. */
    size_t n, capacity;
    /* Live audio is nearly always later than this, and so capture seldom takes the lock. */
    _Atomic double latest_end_s;
};

static void add(void *user, const struct pause *pause)
{
    struct pauses *pauses = user;
    RESERVE(pauses->items, pauses->capacity, pauses->n + 1);
    pauses->items[pauses->n++] = *pause;
}

static void find_latest_end(struct pauses *pauses)
{
    double latest_s = -INFINITY;
    for (size_t i = 0; i < pauses->n; i++)
        latest_s = fmax(latest_s, pauses->items[i].to_time_s);
    pauses->latest_end_s = latest_s;
}

struct pauses *pauses_read(struct database *database)
{
    struct pauses *pauses = NEW(struct pauses);
    pthread_mutex_init(&pauses->lock, NULL);
    stored_pauses(database, add, pauses);
    find_latest_end(pauses);
    return pauses;
}

void pauses_destroy(struct pauses *pauses)
{
    if (!pauses)
        return;
    pthread_mutex_destroy(&pauses->lock);
    free(pauses->items);
    free(pauses);
}

static struct pause *covering(struct pauses *pauses, const char *cage, double time_s)
{
    for (size_t i = pauses->n; i--;) {
        struct pause *pause = &pauses->items[i];
        if (time_s >= pause->from_time_s && time_s < pause->to_time_s &&
            strcmp(pause->cage.name, cage) == 0)
            return pause;
    }
    return NULL;
}

void pauses_set(struct pauses *pauses, const char *cage, double now_s, double until_s,
                struct transaction *transaction)
{
    pthread_mutex_lock(&pauses->lock);
    struct pause *pause = covering(pauses, cage, now_s);
    if (!pause) {
        add(pauses, &(struct pause){.cage = cage_id_of(cage, ""), .from_time_s = now_s});
        pause = &pauses->items[pauses->n - 1];
    }
    pause->to_time_s = until_s;
    transaction_set_pause(transaction, pause);
    find_latest_end(pauses);
    pthread_mutex_unlock(&pauses->lock);
}

double pauses_until_s(struct pauses *pauses, const char *cage, double time_s)
{
    if (time_s >= pauses->latest_end_s)
        return NAN;
    pthread_mutex_lock(&pauses->lock);
    const struct pause *pause = covering(pauses, cage, time_s);
    double until_s = pause ? pause->to_time_s : NAN;
    pthread_mutex_unlock(&pauses->lock);
    return until_s;
}
