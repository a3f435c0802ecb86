#include "daemon/proofreading/replay.h"

#include <stdlib.h>
#include <string.h>

struct replay {
    struct replayed_calls calls;
    double longest_s; /* of the calls */
    const struct intervals *checked;
    struct intervals taken; /* by calls that the present change has brought in */
};

struct intervals replay_checks(const struct effects *effects)
{
    struct intervals checked = {0};
    for (size_t i = 0; i < effects->n; i++) {
        const struct effect *effect = &effects->items[i];
        if (effect->kind == EFFECT_CHECKED || effect->kind == EFFECT_UNCHECKED)
            intervals_cover(&checked, effect->span, effect->kind == EFFECT_CHECKED);
    }
    return checked;
}

static double length_s(struct interval interval)
{
    return interval.offset_s - interval.onset_s;
}

bool lies_mostly_in(struct interval call, struct interval span)
{
    return 2 * interval_overlap_s(call, span) >= length_s(call);
}

static bool is_checked(const struct replay *replay, struct interval call)
{
    return 2 * intervals_overlap_s(replay->checked, call) >= length_s(call);
}

static bool is_same(struct interval a, struct interval b)
{
    return a.onset_s == b.onset_s && a.offset_s == b.offset_s;
}

/* Among calls of one span, the stored ones come first, and then one that is to be drawn. */
static int by_span(const void *a, const void *b)
{
    const struct call_state *left = &((const struct replayed_call *)a)->now;
    const struct call_state *right = &((const struct replayed_call *)b)->now;
    if (left->interval.onset_s != right->interval.onset_s)
        return left->interval.onset_s < right->interval.onset_s ? -1 : 1;
    if (left->interval.offset_s != right->interval.offset_s)
        return left->interval.offset_s < right->interval.offset_s ? -1 : 1;
    if (left->call != right->call)
        return left->call - 1 < right->call - 1 ? -1 : 1;
    return right->is_drawn - left->is_drawn;
}

/* A call that an effect asks for is needless if one with its span is listed already. A drawn call
 * needs one that is drawn too. */
static bool is_needless(const struct replayed_call *listed, size_t n, const struct call_state *call)
{
    for (; !call->call && n && is_same(listed[n - 1].now.interval, call->interval); n--)
        if (listed[n - 1].now.is_drawn >= call->is_drawn)
            return true;
    return false;
}

/* Lists the calls as they are before any change, with all that the effects may bring in. */
static struct replayed_calls list_calls(const struct call_states *calls,
                                        const struct effects *effects)
{
    struct replayed_call *items = NEW_ARRAY(struct replayed_call, calls->n + effects->n);
    size_t n = 0;
    for (; n < calls->n; n++) {
        const struct call_state *stored = &calls->items[n];
        items[n] = (struct replayed_call){.stored = *stored,
                                          .now = {.call = stored->call,
                                                  .interval = stored->interval,
                                                  .is_found = stored->is_found,
                                                  .is_drawn = stored->is_drawn,
                                                  .is_present = stored->is_found}};
    }
    for (size_t i = 0; i < effects->n; i++) {
        const struct effect *effect = &effects->items[i];
        if (effect->kind == EFFECT_DRAWN || effect->kind == EFFECT_KEPT)
            items[n++].now = (struct call_state){.interval = effect->span,
                                                 .is_drawn = effect->kind == EFFECT_DRAWN};
    }
    qsort(items, n, sizeof *items, by_span);
    size_t n_listed = 0;
    for (size_t i = 0; i < n; i++)
        if (!is_needless(items, n_listed, &items[i].now))
            items[n_listed++] = items[i];
    return (struct replayed_calls){items, n_listed};
}

/* The first call that begins at this time or later, or the end of the list. */
static struct replayed_call *first_from(const struct replay *replay, double onset_s)
{
    size_t first = 0;
    for (size_t end = replay->calls.n; first < end;) {
        size_t middle = (first + end) / 2;
        if (replay->calls.items[middle].now.interval.onset_s < onset_s)
            first = middle + 1;
        else
            end = middle;
    }
    return replay->calls.items + first;
}

/* The call that has just the effect's bounds, or NULL. */
static struct replayed_call *find_exact(const struct replay *replay, const struct effect *effect)
{
    struct replayed_call *best = NULL;
    int best_rank = -1;
    struct replayed_call *end = first_from(replay, nextafter(effect->span.onset_s, INFINITY));
    for (struct replayed_call *call = first_from(replay, effect->span.onset_s); call < end;
         call++) {
        const struct call_state *now = &call->now;
        int rank =
            4 * (now->call && now->call == effect->call) + 2 * now->is_present + now->is_found;
        if (is_same(now->interval, effect->span) && rank > best_rank &&
            (now->is_drawn || effect->kind != EFFECT_DRAWN)) {
            best = call;
            best_rank = rank;
        }
    }
    return best;
}

static void bring_in(struct replay *replay, struct replayed_call *call)
{
    call->now.is_present = true;
    intervals_add(&replay->taken, call->now.interval);
}

static void apply_to_call(struct replay *replay, const struct effect *effect,
                          struct replayed_call *call)
{
    struct call_state *now = &call->now;
    if (effect->kind <= EFFECT_LEFT)
        call->claimed_by = effect->change;
    if (effect->kind == EFFECT_DRAWN)
        *now = (struct call_state){.call = now->call, .interval = now->interval, .is_drawn = true};
    if (effect->kind <= EFFECT_KEPT && !now->is_present)
        bring_in(replay, call);
    if (effect->kind == EFFECT_REMOVED)
        now->is_present = false;
    if (effect->kind == EFFECT_REJECTED || effect->kind == EFFECT_ACCEPTED)
        now->verdict = effect->kind == EFFECT_REJECTED ? VERDICT_REJECTED : VERDICT_ACCEPTED;
    if (effect->kind == EFFECT_RELABELLED)
        now->label = effect->label;
    if (effect->kind == EFFECT_NAMED)
        memcpy(now->name, effect->name, sizeof now->name);
    if (effect->kind == EFFECT_EXAMPLE || (effect->kind == EFFECT_NAMED && now->example_name[0]))
        memcpy(now->example_name, effect->name, sizeof now->example_name);
}

/* After another analysis, the sound that was meant may have been found with other bounds. */
static void apply_effect(struct replay *replay, const struct effect *effect)
{
    struct replayed_call *exact = find_exact(replay, effect);
    if (exact) {
        apply_to_call(replay, effect, exact);
        return;
    }
    if (effect->kind != EFFECT_LEFT && effect->kind != EFFECT_REMOVED &&
        effect->kind != EFFECT_REJECTED)
        return;
    struct replayed_call *end = first_from(replay, effect->span.offset_s);
    for (struct replayed_call *call = first_from(replay, effect->span.onset_s - replay->longest_s);
         call < end; call++)
        if (call->now.is_found && lies_mostly_in(call->now.interval, effect->span))
            apply_to_call(replay, effect, call);
}

/* Removes the calls in the span that the change has not claimed, so that no sound counts twice. */
static void displace(struct replay *replay, uint64_t change, struct interval span, bool is_check)
{
    struct replayed_call *end = first_from(replay, span.offset_s);
    for (struct replayed_call *call = first_from(replay, span.onset_s - replay->longest_s);
         call < end; call++) {
        struct interval own = call->now.interval;
        if (call->claimed_by != change &&
            (is_check ? lies_mostly_in(own, span) && is_checked(replay, own)
                      : interval_overlap_s(own, span) > 0))
            call->now.is_present = false;
    }
}

static void apply_change(struct replay *replay, const struct effect *effects, size_t n)
{
    const struct effect *check = NULL;
    for (size_t i = 0; i < n; i++)
        check = effects[i].kind == EFFECT_CHECKED ? &effects[i] : check;
    replay->taken.n = 0;
    for (size_t i = 0; i < n; i++) {
        struct effect effect = effects[i];
        /* A check no longer vouches for the calls of time that has been unchecked since. */
        if (check && effect.kind == EFFECT_KEPT && !is_checked(replay, effect.span))
            effect.kind = EFFECT_LEFT;
        if (effect.kind < EFFECT_CHECKED)
            apply_effect(replay, &effect);
    }
    for (size_t i = 0; i < replay->taken.n; i++)
        displace(replay, effects->change, replay->taken.items[i], false);
    if (check)
        displace(replay, check->change, check->span, true);
}

struct replayed_calls replay_effects(const struct call_states *calls, const struct effects *effects,
                                     const struct intervals *checked)
{
    struct replay replay = {.calls = list_calls(calls, effects), .checked = checked};
    for (size_t i = 0; i < replay.calls.n; i++)
        replay.longest_s = fmax(replay.longest_s, length_s(replay.calls.items[i].now.interval));
    for (size_t first = 0, end = 0; first < effects->n; first = end) {
        while (end < effects->n && effects->items[end].change == effects->items[first].change)
            end++;
        apply_change(&replay, effects->items + first, end - first);
    }
    free(replay.taken.items);
    return replay.calls;
}
