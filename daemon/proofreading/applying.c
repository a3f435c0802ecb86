#include "daemon/proofreading/applying.h"

#include "daemon/dictionary/examples.h"
#include "daemon/proofreading/measuring.h"
#include "daemon/proofreading/replay.h"
#include "daemon/store/calls.h"
#include "daemon/store/patches.h"
#include "daemon/store/relabelling.h"

#include <stdlib.h>

struct applying {
    struct engine *engine;
    struct database *database;
    const struct stored_recording *recording;
    struct live_dictionary *live; /* may be NULL */
    struct pending_change pending;
    struct call_states calls;
    struct effects effects;
};

static bool is_check(const struct effect *effect)
{
    return effect->kind == EFFECT_CHECKED || effect->kind == EFFECT_UNCHECKED;
}

/* Reads the calls and effects of the span, and widens it until none reaches beyond it. What lies
 * outside then has no bearing on what lies within. */
static void read_surroundings(struct applying *self, struct interval span)
{
    for (bool has_grown = true; has_grown;) {
        free(self->calls.items);
        free(self->effects.items);
        self->calls = stored_call_states(self->database, self->recording->id, span);
        self->effects = stored_effects(self->database, self->recording->id, span);
        struct interval wider = span;
        for (size_t i = 0; i < self->calls.n; i++)
            wider = interval_around(wider, self->calls.items[i].interval);
        for (size_t i = 0; i < self->effects.n; i++)
            if (!is_check(&self->effects.items[i]))
                wider = interval_around(wider, self->effects.items[i].span);
        has_grown = wider.onset_s < span.onset_s || wider.offset_s > span.offset_s;
        span = wider;
    }
}

static void add_effects(struct effects *to, const struct effect *from, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        effects_add(to, from[i], from[i].name);
}

/* Puts the pending change in its place among the stored effects, or takes it out. */
static void include_pending(struct applying *self)
{
    const struct user_change *change = self->pending.change;
    struct effects stored = self->effects;
    size_t first = 0;
    while (first < stored.n && stored.items[first].change < change->id)
        first++;
    size_t end = first;
    while (end < stored.n && stored.items[end].change == change->id)
        end++;
    self->effects = (struct effects){0};
    add_effects(&self->effects, stored.items, 0, first);
    if (!change->is_undone)
        add_effects(&self->effects, self->pending.effects->items, 0, self->pending.effects->n);
    add_effects(&self->effects, stored.items, end, stored.n);
    free(stored.items);
}

static bool measure_missing(struct applying *self, const struct replayed_calls *calls,
                            struct refusal *refusal)
{
    struct call_state **missing = NEW_ARRAY(struct call_state *, calls->n);
    size_t n = 0;
    for (size_t i = 0; i < calls->n; i++)
        if (calls->items[i].now.is_present && !calls->items[i].now.call)
            missing[n++] = &calls->items[i].now;
    bool is_well = !n || measure_calls(self->engine, self->database, self->recording, self->live,
                                       missing, n, self->pending.transaction, refusal);
    free((void *)missing);
    return is_well;
}

/* Relabelling passes over superseded calls, so one that comes back may have an old label. */
static void label_again(const struct applying *self, uint64_t call)
{
    struct patch patch;
    char *id = self->live ? stored_call_patch(self->database, call, &patch) : NULL;
    struct labelling labelling =
        id ? live_dictionary_label(self->live, &patch, stored_call_time_s(self->database, call))
           : (struct labelling){0};
    free(id);
    if (labelling.version)
        transaction_add_relabelling(self->pending.transaction, call, &labelling, true);
}

static bool is_judged_alike(const struct call_state *a, const struct call_state *b)
{
    return a->verdict == b->verdict && a->label == b->label && strcmp(a->name, b->name) == 0 &&
           strcmp(a->example_name, b->example_name) == 0;
}

static void write_states(const struct applying *self, const struct replayed_calls *calls,
                         struct correction *done)
{
    struct transaction *transaction = self->pending.transaction;
    for (size_t i = 0; i < calls->n; i++) {
        const struct call_state *stored = &calls->items[i].stored, *now = &calls->items[i].now;
        if (!now->call || (now->is_present == stored->is_present && is_judged_alike(stored, now)))
            continue;
        transaction_set_call_state(transaction, now);
        if (now->is_present && !stored->is_present && stored->call)
            label_again(self, now->call);
        if (now->is_present || stored->is_present)
            correction_add_call(done, now->call,
                                !now->is_present     ? CALL_REMOVED
                                : stored->is_present ? CALL_CHANGED
                                                     : CALL_ADDED);
    }
    if (self->live)
        transaction_follow_user_labels(transaction, self->recording->dictionary);
}

static bool replay(struct applying *self, struct correction *done, struct refusal *refusal)
{
    const struct user_change *change = self->pending.change;
    read_surroundings(self, change->span);
    include_pending(self);
    struct intervals checked = replay_checks(&self->effects);
    struct replayed_calls calls = replay_effects(&self->calls, &self->effects, &checked);
    bool is_well = measure_missing(self, &calls, refusal);
    if (is_well) {
        write_states(self, &calls, done);
        transaction_set_checked(self->pending.transaction, self->recording->id, &checked);
    }
    free(calls.items);
    free(checked.items);
    free(self->calls.items);
    free(self->effects.items);
    return is_well;
}

bool log_apply_change(struct engine *engine, struct database *database,
                      const struct stored_recording *recording, struct pending_change pending,
                      struct correction *done, struct refusal *refusal)
{
    const struct user_change *change = pending.change;
    *done = (struct correction){.id = change->id,
                                .recording = recording->id,
                                .cage = recording->cage,
                                .span = change->span,
                                .is_undone = change->is_undone};
    memcpy(done->action, change->action, sizeof done->action);
    memcpy(done->name, change->name, sizeof done->name);
    struct applying self = {
        .engine = engine, .database = database, .recording = recording, .pending = pending};
    if (recording->dictionary[0])
        self.live =
            dictionary_registry_find(engine->registry, recording->dictionary, &(struct refusal){0});

    /* Nothing is saved that rests on a failed reading. */
    if (!replay(&self, done, refusal) || database_check(database, &refusal->error)) {
        transaction_destroy(pending.transaction);
        return false;
    }
    if (done->n_calls || pending.effects->n)
        transaction_set_event(pending.transaction, saved_event_of_correction(done));
    store_save(engine->store, pending.transaction);
    if (!store_flush(engine->store, &refusal->error))
        return false;
    if (self.live)
        live_dictionary_load_examples(self.live, database);
    return true;
}

static bool apply_to_recording(struct engine *engine, struct database *database, uint64_t id,
                               struct error *error)
{
    struct stored_recording recording = stored_recording(database, id);
    struct user_change change = {.id = store_new_change(engine->store),
                                 .action = CARRY_OVER_ACTION,
                                 .span = {0, recording.length_s}};
    struct correction done;
    struct refusal refusal;
    bool is_well = log_apply_change(
                       engine, database, &recording,
                       (struct pending_change){&change, &(struct effects){0}, transaction_create()},
                       &done, &refusal) ||
                   error_set(error, "%.300s: cannot keep the corrections: %.400s", recording.source,
                             refusal.error.message);
    free(done.calls);
    stored_recording_free(&recording);
    return is_well;
}

bool log_apply_to_recordings(struct engine *engine, uint64_t after_recording, struct error *error)
{
    struct database *database = store_read(engine->store, error);
    if (!database)
        return false;
    size_t count;
    double *ids = stored_changed_recordings(database, &count);
    bool is_well = true;
    for (size_t i = 0; is_well && i < count; i++)
        is_well = (uint64_t)ids[i] <= after_recording ||
                  apply_to_recording(engine, database, (uint64_t)ids[i], error);
    free(ids);
    return database_finish(database, is_well ? error : &(struct error){""}) && is_well;
}
