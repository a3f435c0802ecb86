#include "daemon/proofreading/correcting.h"

#include "daemon/proofreading/applying.h"
#include "daemon/proofreading/replay.h"
#include "daemon/store/edits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_DRAWN_CALL_S = 10,
    MAX_EXAMPLES = 500,
};

static const double min_drawn_call_s = 0.000999;
static const double min_22_khz_length_ratio = 3;

struct draft {
    struct database *database;
    const struct wanted_correction *wanted;
    struct call_box box; /* of the call that is named, if any */
    struct stored_recording recording;
    struct user_change change;
    struct effects effects;
    size_t n_drawn;
};

static void add_effect(struct draft *draft, enum effect_kind kind, const struct call_box *box,
                       const char *name)
{
    effects_add(&draft->effects,
                (struct effect){.change = draft->change.id,
                                .kind = kind,
                                .span = box->interval,
                                .call = box->call,
                                .label = kind == EFFECT_RELABELLED ? box->user_label : NO_LABEL},
                name);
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

static bool is_removed(const struct draft *draft, uint64_t call)
{
    for (size_t i = 0; i < draft->effects.n; i++)
        if (draft->effects.items[i].call == call && draft->effects.items[i].kind == EFFECT_REMOVED)
            return true;
    return false;
}

static bool refuse_overlap(const struct call_box *other, struct refusal *refusal)
{
    return refuse(refusal, "bad_edit",
                  "that would overlap call %" PRIu64 ", at %.3f s; move or join that one",
                  other->call, other->interval.onset_s);
}

/* One rat's 50 kHz call may lie within another's 22 kHz call, which is far longer. */
static bool may_be_in_other_band(const struct call_box *other, struct interval drawn)
{
    double ratio =
        (other->interval.offset_s - other->interval.onset_s) / (drawn.offset_s - drawn.onset_s);
    return other->is_of_rat && (other->is_22_khz ? ratio : 1 / ratio) >= min_22_khz_length_ratio;
}

/* A sound that is boxed twice would count twice. So a drawn call takes the place of rejected calls,
 * and may overlap only those others that overlapped `old` before, as calls of a table can. */
static bool make_room(struct draft *draft, struct interval interval, struct interval old,
                      struct refusal *refusal)
{
    struct call_boxes others =
        stored_boxes(draft->database, draft->recording.id, interval, INT64_MAX);
    bool has_room = true;
    for (size_t i = 0; has_room && i < others.n; i++) {
        const struct call_box *other = &others.items[i];
        if (is_removed(draft, other->call))
            continue;
        if (may_be_in_other_band(other, interval)) {
            add_effect(draft, EFFECT_LEFT, other, NULL);
            continue;
        }
        has_room = other->is_rejected || interval_overlap_s(other->interval, old) > 0 ||
                   refuse_overlap(other, refusal);
        add_effect(draft, other->is_rejected ? EFFECT_REMOVED : EFFECT_LEFT, other, NULL);
    }
    free(others.items);
    return has_room;
}

/* What takes the place of a call keeps the name and the type that were given to that. It counts
 * even if it is nearest to a type that is rejected. */
static bool draw(struct draft *draft, struct interval interval, struct interval old,
                 struct refusal *refusal)
{
    interval = (struct interval){rounded(interval.onset_s, ONSET_DECIMALS),
                                 rounded(interval.offset_s, ONSET_DECIMALS)};
    double length_s = interval.offset_s - interval.onset_s;
    if (length_s < min_drawn_call_s || length_s > MAX_DRAWN_CALL_S)
        return refuse(refusal, "bad_edit", "a call lasts from 1 ms to %d s", MAX_DRAWN_CALL_S);
    if (interval.offset_s > fmax(draft->recording.length_s + 1e-6, draft->box.interval.offset_s))
        return refuse(refusal, "bad_edit", "the recording ends at %.3f s",
                      draft->recording.length_s);
    if (!make_room(draft, interval, old, refusal))
        return false;

    const struct call_box *box = &draft->box;
    struct call_box drawn = {.interval = interval, .user_label = box->user_label};
    const char *name = box->has_own_name ? box->name : draft->wanted->name;
    add_effect(draft, EFFECT_DRAWN, &drawn, NULL);
    add_effect(draft, EFFECT_ACCEPTED, &drawn, NULL);
    if (name[0])
        add_effect(draft, EFFECT_NAMED, &drawn, name);
    if (box->user_label)
        add_effect(draft, EFFECT_RELABELLED, &drawn, NULL);
    if (box->example_name[0] && !draft->n_drawn)
        add_effect(draft, EFFECT_EXAMPLE, &drawn, box->example_name);
    draft->n_drawn++;
    return true;
}

/* With any that lie between the two. */
static bool plan_join(struct draft *draft, struct refusal *refusal)
{
    struct call_box target;
    if (!find_box(draft->database, draft->wanted->target, &target, refusal))
        return false;
    if (target.recording != draft->box.recording || target.call == draft->box.call)
        return refuse(refusal, "bad_edit", "join takes two calls of one recording");
    struct interval whole = interval_around(draft->box.interval, target.interval);
    bool is_short = whole.offset_s - whole.onset_s <= MAX_DRAWN_CALL_S;
    struct call_boxes boxes =
        stored_boxes(draft->database, draft->recording.id, whole, is_short ? INT64_MAX : 0);
    for (size_t i = 0; i < boxes.n; i++)
        if (boxes.items[i].interval.onset_s >= whole.onset_s &&
            boxes.items[i].interval.offset_s <= whole.offset_s &&
            (boxes.items[i].is_22_khz == draft->box.is_22_khz ||
             boxes.items[i].is_22_khz == target.is_22_khz))
            add_effect(draft, EFFECT_REMOVED, &boxes.items[i], NULL);
    free(boxes.items);
    if (!draft->box.has_own_name && !draft->box.user_label && !draft->box.example_name[0]) {
        target.interval = whole;
        draft->box = target;
    }
    return draw(draft, whole, whole, refusal);
}

/* A check notes the calls that the user has seen, so that another analysis cannot change them. */
static bool plan_check(struct draft *draft, struct refusal *refusal)
{
    struct call_box whole = {.interval = draft->wanted->span};
    whole.interval.offset_s = fmin(whole.interval.offset_s, draft->recording.length_s);
    if (whole.interval.onset_s >= whole.interval.offset_s)
        return refuse(refusal, "bad_edit", "the recording ends at %.3f s",
                      draft->recording.length_s);
    bool is_check = draft->wanted->action == CORRECT_CHECK;
    add_effect(draft, is_check ? EFFECT_CHECKED : EFFECT_UNCHECKED, &whole, NULL);
    struct call_boxes boxes = stored_boxes(draft->database, draft->recording.id, whole.interval,
                                           is_check ? INT64_MAX : 0);
    for (size_t i = 0; i < boxes.n; i++) {
        const struct call_box *box = &boxes.items[i];
        bool is_kept = !box->is_rejected && lies_mostly_in(box->interval, whole.interval);
        add_effect(draft, is_kept ? EFFECT_KEPT : EFFECT_LEFT, box, NULL);
    }
    free(boxes.items);
    return true;
}

/* A call that a user has accepted, named or relabelled stays as it is in any later analysis. */
static bool vouch(struct draft *draft, struct refusal *refusal)
{
    const struct call_box *box = &draft->box;
    add_effect(draft, EFFECT_KEPT, box, NULL);
    struct call_boxes others =
        stored_boxes(draft->database, box->recording, box->interval, INT64_MAX);
    bool has_room = true;
    for (size_t i = 0; has_room && i < others.n; i++) {
        const struct call_box *other = &others.items[i];
        if (other->call == box->call)
            continue;
        has_room = !box->is_rejected || !other->is_drawn || other->is_rejected ||
                   other->is_22_khz != box->is_22_khz || refuse_overlap(other, refusal);
        add_effect(draft, EFFECT_LEFT, other, NULL);
    }
    free(others.items);
    return has_room;
}

static bool plan_name(struct draft *draft, struct refusal *refusal)
{
    const struct wanted_correction *wanted = draft->wanted;
    add_effect(draft, EFFECT_NAMED, &draft->box, wanted->name);
    if (!wanted->makes_example || !wanted->name[0] || draft->box.example_name[0])
        return true;
    add_effect(draft, EFFECT_EXAMPLE, &draft->box, wanted->name);
    struct examples examples = stored_examples(draft->database, draft->recording.dictionary);
    free(examples.items);
    return examples.n < MAX_EXAMPLES ||
           refuse(refusal, "bad_edit", "up to %d calls can be examples", MAX_EXAMPLES);
}

/* The later word counts, so a name that would put the call in another type is taken away. */
static void plan_relabel(struct draft *draft)
{
    draft->box.user_label = draft->wanted->label;
    add_effect(draft, EFFECT_RELABELLED, &draft->box, NULL);
    if (stored_name_conflicts(draft->database, draft->box.call, draft->wanted->label))
        add_effect(draft, EFFECT_NAMED, &draft->box, NULL);
}

static bool plan(struct draft *draft, struct refusal *refusal)
{
    const struct wanted_correction *wanted = draft->wanted;
    struct interval old = draft->box.interval;
    switch (wanted->action) {
    case CORRECT_ADD:
        return draw(draft, wanted->span, old, refusal);
    case CORRECT_DELETE:
        add_effect(draft, EFFECT_REMOVED, &draft->box, NULL);
        return true;
    case CORRECT_MOVE:
        add_effect(draft, EFFECT_REMOVED, &draft->box, NULL);
        return draw(draft, wanted->span, old, refusal);
    case CORRECT_SPLIT:
        if (wanted->at_s <= old.onset_s || wanted->at_s >= old.offset_s)
            return refuse(refusal, "bad_edit", "%.3f s is not within that call", wanted->at_s);
        add_effect(draft, EFFECT_REMOVED, &draft->box, NULL);
        return draw(draft, (struct interval){old.onset_s, wanted->at_s}, old, refusal) &&
               draw(draft, (struct interval){wanted->at_s, old.offset_s}, old, refusal);
    case CORRECT_JOIN:
        return plan_join(draft, refusal);
    case CORRECT_NAME:
        return vouch(draft, refusal) && plan_name(draft, refusal);
    case CORRECT_REJECT:
        add_effect(draft, EFFECT_REJECTED, &draft->box, NULL);
        return true;
    case CORRECT_ACCEPT:
        add_effect(draft, EFFECT_ACCEPTED, &draft->box, NULL);
        return vouch(draft, refusal);
    case CORRECT_RELABEL:
        plan_relabel(draft);
        return vouch(draft, refusal);
    default:
        return plan_check(draft, refusal);
    }
}

/* A check has its own span, and any other change that of all the calls that it acts on. */
static struct interval span_of(const struct effects *effects)
{
    struct interval span = effects->items[0].span;
    for (size_t i = 1; i < effects->n && effects->items[0].kind < EFFECT_CHECKED; i++)
        if (effects->items[i].kind != EFFECT_LEFT)
            span = interval_around(span, effects->items[i].span);
    return span;
}

static bool save(struct engine *engine, struct draft *draft, const char *author,
                 struct correction *done, struct refusal *refusal)
{
    const struct wanted_correction *wanted = draft->wanted;
    struct user_change *change = &draft->change;
    change->recording = draft->recording.id;
    change->span = span_of(&draft->effects);
    change->target = wanted->label;
    snprintf(change->action, sizeof change->action, "%s", correction_action_names[wanted->action]);
    snprintf(change->name, sizeof change->name, "%s", wanted->name);
    snprintf(change->dictionary, sizeof change->dictionary, "%s",
             wanted->dictionary ? wanted->dictionary : "");
    struct transaction *transaction = transaction_create();
    transaction_add_change(transaction, change, author, clock_wall_s(engine->clock));
    for (size_t i = 0; i < draft->effects.n; i++)
        transaction_add_effect(transaction, change->recording, &draft->effects.items[i]);
    return log_apply_change(engine, draft->database, &draft->recording,
                            (struct pending_change){change, &draft->effects, transaction}, done,
                            refusal);
}

static bool begin_draft(struct draft *draft, struct refusal *refusal)
{
    const struct wanted_correction *wanted = draft->wanted;
    if (wanted->action == CORRECT_ACCEPT)
        draft->box = stored_overheard_box(draft->database, wanted->call);
    if (wanted->call && !draft->box.call &&
        !find_box(draft->database, wanted->call, &draft->box, refusal))
        return false;
    draft->recording =
        stored_recording(draft->database, wanted->call ? draft->box.recording : wanted->recording);
    return (draft->recording.id || refuse(refusal, "unknown_recording",
                                          "there is no recording %" PRIu64, wanted->recording)) &&
           plan(draft, refusal);
}

static void draft_free(struct draft *draft)
{
    stored_recording_free(&draft->recording);
    free(draft->effects.items);
}

static bool is_possible(struct database *database, const struct wanted_correction *wanted,
                        struct refusal *refusal)
{
    struct draft draft = {.database = database, .wanted = wanted};
    bool is_planned = begin_draft(&draft, refusal);
    draft_free(&draft);
    return is_planned;
}

bool correct(struct engine *engine, struct database *database, struct wanted_correction wanted,
             const uint64_t *calls, size_t n_calls, const char *author, struct correction *done,
             struct refusal *refusal)
{
    *done = (struct correction){0};
    bool is_done = true;
    for (size_t i = 0; is_done && i < n_calls; i++) {
        wanted.call = calls[i];
        is_done = is_possible(database, &wanted, refusal);
    }
    uint64_t first_change = 0;
    for (size_t i = 0; is_done && (i < n_calls || !i); i++) {
        wanted.call = n_calls ? calls[i] : wanted.call;
        struct draft draft = {
            .database = database, .wanted = &wanted, .change.id = store_new_change(engine->store)};
        first_change = i ? first_change : draft.change.id;
        draft.change.part_of = n_calls > 1 ? first_change : 0;
        free(done->calls);
        done->calls = NULL;
        is_done = begin_draft(&draft, refusal) && save(engine, &draft, author, done, refusal);
        draft_free(&draft);
    }
    return is_done;
}

static bool reverse(struct engine *engine, struct database *database, struct user_change change,
                    const char *author, struct correction *done, struct refusal *refusal)
{
    change.is_undone = !change.is_undone;
    struct stored_recording recording = stored_recording(database, change.recording);
    struct effects effects = stored_effects_of(database, &change);
    struct transaction *transaction = transaction_create();
    transaction_reverse_change(transaction, &change, author);
    bool is_done =
        log_apply_change(engine, database, &recording,
                         (struct pending_change){&change, &effects, transaction}, done, refusal);
    free(effects.items);
    stored_recording_free(&recording);
    return is_done;
}

bool correction_reverse(struct engine *engine, struct database *database,
                        const struct user_change *change, const char *author,
                        struct correction *done, size_t *n_changes, struct refusal *refusal)
{
    *done = (struct correction){0};
    struct user_change *changes = stored_action(database, change, n_changes);
    bool is_done = true;
    for (size_t i = 0; is_done && i < *n_changes; i++) {
        struct user_change later = stored_change_upon(database, &changes[i]);
        is_done =
            !later.id || refuse(refusal, "later_change",
                                "a later change (%s, at %.3f s) builds on that one; undo it first",
                                later.action, later.span.onset_s);
    }
    for (size_t i = 0; is_done && i < *n_changes; i++) {
        free(done->calls);
        is_done = reverse(engine, database, changes[i], author, done, refusal);
    }
    free(changes);
    return is_done;
}
