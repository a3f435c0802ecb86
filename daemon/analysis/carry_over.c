#include "daemon/analysis/carry_over.h"

#include "daemon/analysis/known_files.h"
#include "daemon/dictionary/edits.h"
#include "daemon/proofreading/correcting.h"
#include "daemon/store/corrections.h"
#include "daemon/store/edits.h"
#include "daemon/store/progress.h"
#include "daemon/system/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct interval all_time = {0, 1e9};
/* Of a new type's calls, that must have had a name or been rejected for the type to be so. */
static const double naming_share = 0.5;
static const double rejecting_share = 0.9;

/* What the calls of one new type were in the earlier result. */
struct tally {
    struct live_dictionary *live;
    int label;
    size_t n_calls, n_rejected;
    struct vocabulary names;
    size_t *n_named, capacity; /* of each name */
};

struct carrying {
    struct engine *engine;

    struct database *earlier, *database;
    struct tally *tallies;
    size_t n_tallies, capacity;
    size_t n_recordings; /* that had anything to carry over */
};

/* One recording, as it was and as it is. */
struct pairing {
    const struct stored_recording *recording;
    struct live_dictionary *live; /* its dictionary now; may be NULL */
    struct call_boxes was, is;
    struct intervals checked, unwanted;
};

static struct tally *find_tally(struct carrying *self, struct live_dictionary *live, int label)
{
    for (struct tally *tally = self->tallies; tally && tally < self->tallies + self->n_tallies;
         tally++)
        if (tally->live == live && tally->label == label)
            return tally;
    RESERVE(self->tallies, self->capacity, self->n_tallies + 1);
    self->tallies[self->n_tallies] = (struct tally){.live = live, .label = label};
    return &self->tallies[self->n_tallies++];
}

static void count_name(struct tally *tally, const char *name)
{
    size_t n_known = tally->names.n;
    size_t index = (size_t)vocabulary_index(&tally->names, name);
    RESERVE(tally->n_named, tally->capacity, tally->names.n);
    tally->n_named[index] = 1 + (index < n_known ? tally->n_named[index] : 0);
}

static bool is_mostly_in(const struct intervals *intervals, struct interval call)
{
    return 2 * intervals_overlap_s(intervals, call) >= call.offset_s - call.onset_s;
}

static struct interval *intervals_of(const struct call_boxes *boxes)
{
    struct interval *intervals = NEW_ARRAY(struct interval, boxes->n);
    for (size_t i = 0; i < boxes->n; i++)
        intervals[i] = boxes->items[i].interval;
    return intervals;
}

static bool tally_calls(struct carrying *self, const struct pairing *pairing, struct error *error)
{
    (void)error;
    for (size_t i = 0; i < pairing->is.n; i++) {
        const struct call_box *box = &pairing->is.items[i];
        struct tally *tally = find_tally(self, pairing->live, box->label);
        tally->n_calls++;
        tally->n_rejected += is_mostly_in(&pairing->unwanted, box->interval);
    }
    struct interval *was = intervals_of(&pairing->was);
    struct interval *is = intervals_of(&pairing->is);
    size_t n_pairs;
    struct pair *pairs = match_intervals(was, pairing->was.n, is, pairing->is.n, &n_pairs);
    for (size_t i = 0; i < n_pairs; i++) {
        const struct call_box *old = &pairing->was.items[pairs[i].reference];
        const struct call_box *box = &pairing->is.items[pairs[i].found];
        if (old->name[0] && !old->has_own_name && (!box->name[0] || box->has_own_name))
            count_name(find_tally(self, pairing->live, box->label), old->name);
    }
    free(pairs);
    free(is);
    free(was);
    return true;
}

static void edit_type(const struct tally *tally)
{
    if (!tally->live || tally->label == NO_LABEL)
        return;
    struct edit edit = {.action = ACTION_REJECT, .label = tally->label};
    if ((double)tally->n_rejected > rejecting_share * (double)tally->n_calls)
        live_dictionary_edit(tally->live, edit, NULL, &(struct refusal){0});
    edit.action = ACTION_NAME;
    for (size_t i = 0; i < tally->names.n; i++) {
        snprintf(edit.name, sizeof edit.name, "%s", tally->names.words[i]);
        if ((double)tally->n_named[i] > naming_share * (double)tally->n_calls)
            live_dictionary_edit(tally->live, edit, NULL, &(struct refusal){0});
    }
}

static bool is_kept(const struct pairing *pairing, const struct call_box *old)
{
    return !old->is_rejected &&
           (old->is_vouched_for || is_mostly_in(&pairing->checked, old->interval));
}

/* The one among the boxes that has just these bounds, or NULL. `*next` moves on through them. */
static const struct call_box *find_same(const struct call_boxes *boxes, size_t *next,
                                        struct interval interval)
{
    while (*next < boxes->n && boxes->items[*next].interval.onset_s < interval.onset_s)
        ++*next;
    const struct call_box *box = *next < boxes->n ? &boxes->items[*next] : NULL;
    bool is_same = box && box->interval.onset_s == interval.onset_s &&
                   box->interval.offset_s == interval.offset_s;
    *next += is_same;
    return is_same ? box : NULL;
}

/* A call that is kept is drawn again, unless it has been found again exactly. Marks those that
 * have. */
static size_t keep_calls(const struct pairing *pairing, struct drawn_call *drawn, bool *stays,
                         struct intervals *kept)
{
    size_t n_drawn = 0;
    for (size_t i = 0, next = 0; i < pairing->was.n; i++) {
        const struct call_box *old = &pairing->was.items[i];
        if (!is_kept(pairing, old))
            continue;
        intervals_extend(kept, old->interval);
        const struct call_box *same = find_same(&pairing->is, &next, old->interval);
        if (same)
            stays[same - pairing->is.items] = true;
        else
            drawn[n_drawn++] =
                (struct drawn_call){.interval = old->interval, .is_users = old->is_drawn};
    }
    return n_drawn;
}

static bool save(struct carrying *self, const struct pairing *pairing,
                 const struct drawn_call *drawn, size_t n_drawn, struct correction *correction,
                 struct error *error)
{
    struct refusal refusal;
    correction->is_carried = true;
    return (correction_save(self->engine, self->database, pairing->recording, drawn, n_drawn,
                            correction, &refusal) ||
            error_set(error, "%.300s: cannot keep the corrections: %.500s",
                      pairing->recording->source, refusal.error.message)) &&
           !database_check(self->database, error) && store_flush(self->engine->store, error);
}

static bool carry_calls(struct carrying *self, const struct pairing *pairing, struct error *error)
{
    struct correction correction = {.action = CORRECT_CARRY_OVER,
                                    .span = {0, pairing->recording->length_s}};
    struct drawn_call *drawn = NEW_ARRAY(struct drawn_call, pairing->was.n);
    bool *stays = NEW_ARRAY(bool, pairing->is.n);
    struct intervals kept = {0};
    size_t n_drawn = keep_calls(pairing, drawn, stays, &kept);
    for (size_t i = 0; i < pairing->is.n; i++) {
        const struct call_box *box = &pairing->is.items[i];
        bool is_replaced = intervals_overlap_s(&kept, box->interval) > 0;
        if (stays[i])
            continue;
        if (!is_replaced && is_mostly_in(&pairing->unwanted, box->interval))
            correction_add_call(&correction, box->call, EFFECT_REJECTED, NULL);
        else if (is_replaced || is_mostly_in(&pairing->checked, box->interval))
            correction_add_call(&correction, box->call, EFFECT_REMOVED, NULL);
    }
    struct transaction *transaction = transaction_create();
    transaction_add_earlier_rejections(transaction, pairing->recording->id, &pairing->unwanted);
    store_save(self->engine->store, transaction);
    bool has_work = n_drawn || correction.n_calls;
    self->n_recordings += has_work || pairing->checked.n;
    bool is_well = !has_work || save(self, pairing, drawn, n_drawn, &correction, error);
    for (size_t i = 0; is_well && i < pairing->checked.n; i++)
        is_well =
            save(self, pairing, NULL, 0,
                 &(struct correction){.action = CORRECT_CHECK, .span = pairing->checked.items[i]},
                 error);
    correction_free(&correction);
    free(kept.items);
    free(stays);
    free(drawn);
    return is_well;
}

/* Once the kept calls are in place. One that had its name from its type joins the type of that name
 * if there is one, so that it follows later edits of that. */
static bool carry_names(struct carrying *self, const struct pairing *pairing, struct error *error)
{
    struct correction correction = {.action = CORRECT_CARRY_OVER,
                                    .span = {0, pairing->recording->length_s}};
    for (size_t i = 0, next = 0; i < pairing->was.n; i++) {
        const struct call_box *old = &pairing->was.items[i];
        const struct call_box *box =
            is_kept(pairing, old) ? find_same(&pairing->is, &next, old->interval) : NULL;
        if (!box)
            continue;
        if (old->is_accepted || box->is_rejected)
            correction_add_call(&correction, box->call, EFFECT_ACCEPTED, NULL);
        bool differs = old->name[0] && strcmp(old->name, box->name) != 0;
        int label =
            differs && !old->has_own_name && pairing->live
                ? stored_label_of_name(self->database, pairing->recording->dictionary, old->name)
                : NO_LABEL;
        if (label != NO_LABEL)
            live_dictionary_edit(
                pairing->live,
                (struct edit){.action = ACTION_RELABEL, .call = box->call, .target = label},
                &(struct patch){0}, &(struct refusal){0});
        else if (differs || old->has_own_name)
            correction_add_call(&correction, box->call, EFFECT_NAMED, old->name);
    }
    bool is_well = !correction.n_calls || save(self, pairing, NULL, 0, &correction, error);
    correction_free(&correction);
    return is_well;
}

static bool for_each_pairing(struct carrying *self,
                             bool (*work)(struct carrying *, const struct pairing *,
                                          struct error *),
                             struct error *error)
{
    struct stored_recordings olds = stored_recordings(self->earlier, NULL, 0, INT64_MAX);
    struct stored_recordings news = stored_recordings(self->database, NULL, 0, INT64_MAX);
    bool *is_paired = NEW_ARRAY(bool, news.n);
    bool is_well = true;
    for (size_t i = 0; is_well && i < olds.n; i++) {
        uint64_t old = olds.items[i].id;
        const struct stored_recording *recording = recording_counterpart(&news, &olds.items[i]);
        if (!recording || is_paired[recording - news.items])
            continue;
        is_paired[recording - news.items] = true;
        struct pairing pairing = {
            .recording = recording,
            .live = recording->dictionary[0]
                        ? dictionary_registry_find(self->engine->registry, recording->dictionary,
                                                   &(struct refusal){0})
                        : NULL,
            .was = stored_boxes(self->earlier, old, all_time, INT64_MAX),
            .is = stored_boxes(self->database, recording->id, all_time, INT64_MAX),
            .checked = stored_checked(self->earlier, old, all_time),
            .unwanted = stored_unwanted(self->earlier, old)};
        is_well = !database_check(self->earlier, error) && !database_check(self->database, error) &&
                  work(self, &pairing, error);
        free(pairing.was.items);
        free(pairing.is.items);
        free(pairing.checked.items);
        free(pairing.unwanted.items);
    }
    free(is_paired);
    stored_recordings_free(&olds);
    stored_recordings_free(&news);
    return is_well && !database_check(self->earlier, error) &&
           !database_check(self->database, error);
}

bool carry_over(const char *earlier_folder, struct engine *engine, struct error *error)
{
    if (store_is_blank(earlier_folder))
        return true;
    struct carrying self = {.engine = engine,
                            .earlier = database_open_to_read(earlier_folder, error)};
    bool is_well = self.earlier && (self.database = store_read(engine->store, error));
    if (is_well && stored_has_users_work(self.earlier)) {
        is_well = for_each_pairing(&self, tally_calls, error);
        for (size_t i = 0; i < self.n_tallies; i++)
            edit_type(&self.tallies[i]);
        is_well = is_well && store_flush(engine->store, error) &&
                  for_each_pairing(&self, carry_calls, error) &&
                  for_each_pairing(&self, carry_names, error);
    }
    if (is_well && self.n_recordings)
        log_info("kept your checked stretches, calls, names and rejections in %zu recording%s",
                 self.n_recordings, self.n_recordings == 1 ? "" : "s");
    for (size_t i = 0; i < self.n_tallies; i++) {
        vocabulary_free(&self.tallies[i].names);
        free(self.tallies[i].n_named);
    }
    free(self.tallies);
    database_close(self.database);
    database_close(self.earlier);
    return is_well;
}
