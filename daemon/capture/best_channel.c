#include "daemon/capture/best_channel.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

static const double max_wait_s = 0.1; /* after a call, for a sound that goes on elsewhere */
static const double delay_s = 0.003;  /* between microphones a metre apart */

struct held_call {
    size_t member;
    struct squeak_call *call;
    struct moment onset, offset;
    bool is_chosen;
};

struct best_channel {
    struct best_listener listener;
    size_t n_members;
    struct member {
        size_t n_open;
        struct moment onset; /* the latest */
    } members[MAX_CHANNELS];
    bool is_open; /* an onset has been told, and not answered */
    struct held_call *held;
    size_t n_held, capacity;
    struct held_call told; /* the latest, without its call */
};

struct best_channel *best_channel_create(size_t n_members, struct best_listener listener)
{
    struct best_channel *best = NEW(struct best_channel);
    best->listener = listener;
    best->n_members = n_members;
    best->told.offset.at_s = -INFINITY;
    return best;
}

void best_channel_destroy(struct best_channel *best)
{
    free(best->held);
    free(best);
}

static void tell_onset(struct best_channel *best, struct moment onset)
{
    if (!best->is_open)
        best->listener.onset(best->listener.user, onset);
    best->is_open = best->n_members > 1;
}

void best_channel_onset(struct best_channel *best, size_t member, struct moment onset)
{
    best->members[member].n_open++;
    best->members[member].onset = onset;
    if (best->n_members == 1 || onset.at_s >= best->told.offset.at_s)
        tell_onset(best, onset);
}

void best_channel_retract(struct best_channel *best, size_t member)
{
    best->members[member].n_open--;
    if (best->n_members == 1)
        best->listener.retract(best->listener.user);
}

static bool are_one_call(const struct held_call *a, const struct held_call *b)
{
    return a->member != b->member && a->onset.at_s < b->offset.at_s + delay_s &&
           b->onset.at_s < a->offset.at_s + delay_s;
}

void best_channel_call(struct best_channel *best, size_t member, const struct squeak_call *call,
                       struct moment onset, struct moment offset)
{
    best->members[member].n_open--;
    struct held_call held = {.member = member, .onset = onset, .offset = offset};
    if (best->n_members == 1) {
        best->listener.call(best->listener.user, member, call, onset, offset);
    } else if (!are_one_call(&held, &best->told)) {
        held.call = call_copy(call);
        RESERVE(best->held, best->capacity, best->n_held + 1);
        best->held[best->n_held++] = held;
    }
}

/* Of members whose onset is open, the earliest that is not before this time; or NULL. */
static const struct member *first_open(const struct best_channel *best, double from_s)
{
    const struct member *first = NULL;
    for (const struct member *member = best->members; member < best->members + best->n_members;
         member++)
        if (member->n_open && member->onset.at_s >= from_s &&
            (!first || member->onset.at_s < first->onset.at_s))
            first = member;
    return first;
}

static bool must_wait(const struct best_channel *best, double at_s)
{
    double first_end_s = INFINITY, last_end_s = -INFINITY;
    for (size_t i = 0; i < best->n_held; i++) {
        first_end_s = fmin(first_end_s, best->held[i].offset.at_s);
        last_end_s = fmax(last_end_s, best->held[i].offset.at_s);
    }
    const struct member *open = first_open(best, -INFINITY);
    return open && open->onset.at_s < last_end_s + delay_s && at_s < first_end_s + max_wait_s;
}

/* A piece of a call may be clearer than the whole, so length counts too. */
static double clarity_db(const struct held_call *held)
{
    const double *values = held->call->measures.values;
    return values[MEASURE_SNR_DB] + 10 * log10(values[MEASURE_DURATION_MS]);
}

static int by_clarity(const void *left, const void *right)
{
    const struct held_call *a = left;
    const struct held_call *b = right;
    return clarity_db(a) != clarity_db(b) ? (clarity_db(a) < clarity_db(b) ? 1 : -1)
                                          : (a->member > b->member) - (a->member < b->member);
}

static int by_onset(const void *left, const void *right)
{
    double a = ((const struct held_call *)left)->onset.at_s;
    double b = ((const struct held_call *)right)->onset.at_s;
    return (a > b) - (a < b);
}

static void tell_held(struct best_channel *best)
{
    struct held_call *end = best->held + best->n_held;
    qsort(best->held, best->n_held, sizeof *best->held, by_clarity);
    for (struct held_call *held = best->held; held < end; held++) {
        held->is_chosen = true;
        for (const struct held_call *clearer = best->held; clearer < held; clearer++)
            held->is_chosen &= !clearer->is_chosen || !are_one_call(held, clearer);
    }
    qsort(best->held, best->n_held, sizeof *best->held, by_onset);
    for (struct held_call *held = best->held; held < end; held++) {
        if (held->is_chosen) {
            tell_onset(best, held->onset);
            best->is_open = false;
            best->listener.call(best->listener.user, held->member, held->call, held->onset,
                                held->offset);
            best->told = *held;
        }
        call_destroy(held->call);
    }
    best->n_held = 0;
}

void best_channel_settle(struct best_channel *best, double at_s)
{
    if (best->n_members == 1 || must_wait(best, at_s))
        return;
    if (best->n_held)
        tell_held(best);
    const struct member *open = first_open(best, best->told.offset.at_s);
    if (open) {
        tell_onset(best, open->onset);
    } else if (best->is_open) {
        best->listener.retract(best->listener.user);
        best->is_open = false;
    }
}
