#include "daemon/proofreading/correcting.h"

#include "daemon/store/calls.h"
#include "daemon/store/corrections.h"
#include "daemon/store/patches.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_DRAWN_CALL_S = 10,
    MAX_SPANNED_CALLS = 10000,
};
static const double min_drawn_call_s = 0.000999;

struct draft {
    struct database *database;
    const struct wanted_correction *wanted;
    struct call_box box; /* of the call that is named, if any */
    struct stored_recording recording;
    struct correction *correction;
    struct drawn_call drawn[2];
    size_t n_drawn;
};

static struct interval around(struct interval a, struct interval b)
{
    return (struct interval){fmin(a.onset_s, b.onset_s), fmax(a.offset_s, b.offset_s)};
}

static bool find_box(struct database *database, uint64_t call, struct call_box *box,
                     struct refusal *refusal)
{
    *box = stored_box(database, call);
    return box->call ||
           refuse(refusal, "unknown_call",
                  "there is no call %" PRIu64 ", or it was overheard, or has been corrected since",
                  call);
}

/* What takes the place of a call keeps its name. */
static bool draw(struct draft *draft, struct interval interval, struct refusal *refusal)
{
    interval = (struct interval){rounded(interval.onset_s, ONSET_DECIMALS),
                                 rounded(interval.offset_s, ONSET_DECIMALS)};
    double length_s = interval.offset_s - interval.onset_s;
    if (length_s < min_drawn_call_s || length_s > MAX_DRAWN_CALL_S)
        return refuse(refusal, "bad_edit", "a call lasts from 1 ms to %d s", MAX_DRAWN_CALL_S);
    if (interval.offset_s > fmax(draft->recording.length_s + 1e-6, draft->box.interval.offset_s))
        return refuse(refusal, "bad_edit", "the recording ends at %.3f s",
                      draft->recording.length_s);
    draft->correction->span = around(draft->correction->span, interval);
    draft->drawn[draft->n_drawn++] = (struct drawn_call){
        .interval = interval,
        .is_users = true,
        .is_vouched_for = true,
        .name = draft->box.has_own_name ? draft->box.name : draft->wanted->name};
    return true;
}

/* A sound that is boxed twice would count twice. Calls of a table may have overlapped before. */
static bool check_room(const struct draft *draft, struct refusal *refusal)
{
    struct call_boxes others = stored_boxes(draft->database, draft->recording.id,
                                            draft->drawn->interval, MAX_SPANNED_CALLS);
    struct interval old = draft->box.interval;
    struct call_box blocking = {0};
    for (size_t i = 0; i < others.n; i++) {
        const struct call_box *other = &others.items[i];
        if (!other->is_rejected &&
            (other->interval.offset_s <= old.onset_s || other->interval.onset_s >= old.offset_s))
            blocking = *other;
    }
    free(others.items);
    return !blocking.call ||
           refuse(refusal, "bad_edit",
                  "that would overlap call %" PRIu64 ", at %.3f s; move or join that one",
                  blocking.call, blocking.interval.onset_s);
}

/* With any that lie between the two. */
static bool plan_join(struct draft *draft, struct refusal *refusal)
{
    struct call_box target;
    if (!find_box(draft->database, draft->wanted->target, &target, refusal))
        return false;
    if (target.recording != draft->box.recording || target.call == draft->box.call)
        return refuse(refusal, "bad_edit", "join takes two calls of one recording");
    struct interval whole = around(draft->box.interval, target.interval);
    if (!draw(draft, whole, refusal))
        return false;
    struct call_boxes boxes =
        stored_boxes(draft->database, draft->recording.id, whole, MAX_SPANNED_CALLS);
    for (size_t i = 0; i < boxes.n; i++)
        if (boxes.items[i].interval.onset_s >= whole.onset_s &&
            boxes.items[i].interval.offset_s <= whole.offset_s)
            correction_add_call(draft->correction, boxes.items[i].call, EFFECT_REMOVED, NULL);
    free(boxes.items);
    return true;
}

static bool plan(struct draft *draft, struct refusal *refusal)
{
    static const enum effect effects[N_CORRECTION_ACTIONS] = {
        [CORRECT_DELETE] = EFFECT_REMOVED,  [CORRECT_MOVE] = EFFECT_REMOVED,
        [CORRECT_SPLIT] = EFFECT_REMOVED,   [CORRECT_NAME] = EFFECT_NAMED,
        [CORRECT_REJECT] = EFFECT_REJECTED, [CORRECT_ACCEPT] = EFFECT_ACCEPTED};
    const struct wanted_correction *wanted = draft->wanted;
    struct correction *correction = draft->correction;
    struct interval old = draft->box.interval;
    correction->span = wanted->call ? old : wanted->span;
    if (wanted->call && wanted->action != CORRECT_JOIN)
        correction_add_call(correction, wanted->call, effects[wanted->action], wanted->name);
    switch (wanted->action) {
    case CORRECT_ADD:
    case CORRECT_MOVE:
        return draw(draft, wanted->span, refusal) && check_room(draft, refusal);
    case CORRECT_SPLIT:
        if (wanted->at_s <= old.onset_s || wanted->at_s >= old.offset_s)
            return refuse(refusal, "bad_edit", "%.3f s is not within that call", wanted->at_s);
        return draw(draft, (struct interval){old.onset_s, wanted->at_s}, refusal) &&
               draw(draft, (struct interval){wanted->at_s, old.offset_s}, refusal);
    case CORRECT_JOIN:
        return plan_join(draft, refusal);
    case CORRECT_CHECK:
    case CORRECT_UNCHECK:
        correction->span.offset_s = fmin(wanted->span.offset_s, draft->recording.length_s);
        return correction->span.onset_s < correction->span.offset_s ||
               refuse(refusal, "bad_edit", "the recording ends at %.3f s",
                      draft->recording.length_s);
    default:
        return true;
    }
}

static void update_checked(struct transaction *transaction, struct database *database,
                           const struct correction *correction)
{
    if (correction->action != CORRECT_CHECK && correction->action != CORRECT_UNCHECK)
        return;
    struct intervals checked = stored_checked_with(database, correction);
    transaction_set_checked(transaction, correction->recording, &checked);
    free(checked.items);
}

/* Nothing is saved that rests on a failed reading. */
static void save(struct engine *engine, struct database *database, struct transaction *transaction)
{
    if (database_has_failed(database))
        transaction_destroy(transaction);
    else
        store_save(engine->store, transaction);
}

bool correction_save(struct engine *engine, struct database *database,
                     const struct stored_recording *recording, const struct drawn_call *drawn,
                     size_t n_drawn, struct correction *correction, struct refusal *refusal)
{
    correction->id = stored_next_correction_id(database);
    correction->recording = recording->id;
    correction->cage = recording->cage;
    struct transaction *transaction = transaction_create();
    if (!measure_drawn_calls(engine, database, recording, drawn, n_drawn, correction, transaction,
                             refusal)) {
        transaction_destroy(transaction);
        return false;
    }
    transaction_add_correction(transaction, correction, clock_wall_s(engine->clock));
    update_checked(transaction, database, correction);
    transaction_forget_undone(transaction, (struct change_scope){.recording = recording->id});
    save(engine, database, transaction);
    return true;
}

/* Relabelling has passed it over so far. */
static void label_overheard(struct engine *engine, struct database *database, uint64_t call)
{
    struct patch patch;
    char *id = stored_call_patch(database, call, &patch);
    struct live_dictionary *live =
        id ? dictionary_registry_find(engine->registry, id, &(struct refusal){0}) : NULL;
    free(id);
    struct labelling labelling = live ? live_dictionary_label(live, &patch) : (struct labelling){0};
    if (!labelling.version)
        return;
    labelling.match.label = labelling.learned_label;
    struct transaction *transaction = transaction_create();
    transaction_add_relabelling(transaction, call, labelling.match, labelling.version);
    save(engine, database, transaction);
}

bool correct(struct engine *engine, struct database *database,
             const struct wanted_correction *wanted, struct correction *made,
             struct refusal *refusal)
{
    *made = (struct correction){.action = wanted->action};
    snprintf(made->name, sizeof made->name, "%s", wanted->name);
    struct draft draft = {.database = database, .wanted = wanted, .correction = made};
    if (wanted->action == CORRECT_ACCEPT)
        draft.box = stored_overheard_box(database, wanted->call);
    bool is_overheard = draft.box.call;
    if (wanted->call && !is_overheard && !find_box(database, wanted->call, &draft.box, refusal))
        return false;
    draft.recording =
        stored_recording(database, wanted->call ? draft.box.recording : wanted->recording);
    bool is_done =
        (draft.recording.id || refuse(refusal, "unknown_recording",
                                      "there is no recording %" PRIu64, wanted->recording)) &&
        plan(&draft, refusal) &&
        correction_save(engine, database, &draft.recording, draft.drawn, draft.n_drawn, made,
                        refusal);
    if (is_done && is_overheard)
        label_overheard(engine, database, wanted->call);
    stored_recording_free(&draft.recording);
    return is_done;
}

struct correction correction_reverse(struct engine *engine, struct database *database, uint64_t id)
{
    struct correction correction = stored_correction(database, id);
    correction.is_undone = !correction.is_undone;
    struct transaction *transaction = transaction_create();
    transaction_update_correction(transaction, &correction, clock_wall_s(engine->clock));
    update_checked(transaction, database, &correction);
    (correction.is_undone ? transaction_note_undone : transaction_note_redone)(
        transaction, &(struct user_change){.correction = id});
    save(engine, database, transaction);
    return correction;
}
