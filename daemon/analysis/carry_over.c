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

/* How many calls of a new type had this name, or with none were rejected. */
struct vote {
    int label;
    char name[TYPE_NAME_BYTES];
    bool is_total; /* of all its calls, in place of that */
    size_t count;
};

struct carrying {
    struct engine *engine;
    struct live_dictionary *live; /* may be NULL */
    struct database *earlier, *database;
    struct vote *votes;
    size_t n_votes, capacity;
    size_t n_recordings; /* that had anything to carry over */
};

/* One recording, as it was and as it is. */
struct pairing {
    const struct stored_recording *recording;
    struct call_boxes was, is;
    struct intervals checked, unwanted;
};

static struct vote *find_vote(struct carrying *self, int label, const char *name, bool is_total)
{
    for (size_t i = 0; i < self->n_votes; i++)
        if (self->votes[i].label == label && self->votes[i].is_total == is_total &&
            strcmp(self->votes[i].name, name) == 0)
            return &self->votes[i];
    RESERVE(self->votes, self->capacity, self->n_votes + 1);
    struct vote *vote = &self->votes[self->n_votes++];
    *vote = (struct vote){.label = label, .is_total = is_total};
    snprintf(vote->name, sizeof vote->name, "%s", name);
    return vote;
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

static bool count_votes(struct carrying *self, const struct pairing *pairing, struct error *error)
{
    (void)error;
    for (size_t i = 0; i < pairing->is.n; i++) {
        const struct call_box *box = &pairing->is.items[i];
        find_vote(self, box->label, "", true)->count++;
        find_vote(self, box->label, "", false)->count +=
            is_mostly_in(&pairing->unwanted, box->interval);
    }
    struct interval *was = intervals_of(&pairing->was);
    struct interval *is = intervals_of(&pairing->is);
    size_t n_pairs;
    struct pair *pairs = match_intervals(was, pairing->was.n, is, pairing->is.n, &n_pairs);
    for (size_t i = 0; i < n_pairs; i++) {
        const struct call_box *old = &pairing->was.items[pairs[i].reference];
        const struct call_box *box = &pairing->is.items[pairs[i].found];
        if (old->name[0] && !old->has_own_name && (!box->name[0] || box->has_own_name))
            find_vote(self, box->label, old->name, false)->count++;
    }
    free(pairs);
    free(is);
    free(was);
    return true;
}

static void edit_types(struct carrying *self)
{
    struct live_dictionary *live = self->live;
    for (size_t i = 0; live && i < self->n_votes; i++) {
        struct vote vote = self->votes[i];
        double share = (double)vote.count / (double)find_vote(self, vote.label, "", true)->count;
        struct edit edit = {.action = vote.name[0] ? ACTION_NAME : ACTION_REJECT,
                            .label = vote.label};
        memcpy(edit.name, vote.name, sizeof edit.name);
        if (!vote.is_total && vote.label != NO_LABEL &&
            share > (vote.name[0] ? naming_share : rejecting_share))
            live_dictionary_edit(live, edit, NULL, &(struct refusal){0});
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
            differs && !old->has_own_name && self->live
                ? stored_label_of_name(self->database, pairing->recording->dictionary, old->name)
                : NO_LABEL;
        if (label != NO_LABEL)
            live_dictionary_edit(
                self->live,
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

bool carry_over(const char *earlier_folder, struct engine *engine, struct live_dictionary *live,
                struct error *error)
{
    if (store_is_blank(earlier_folder))
        return true;
    struct carrying self = {
        .engine = engine, .live = live, .earlier = database_open_to_read(earlier_folder, error)};
    bool is_well = self.earlier && (self.database = store_read(engine->store, error));
    if (is_well && stored_has_users_work(self.earlier)) {
        is_well = for_each_pairing(&self, count_votes, error);
        edit_types(&self);
        is_well = is_well && store_flush(engine->store, error) &&
                  for_each_pairing(&self, carry_calls, error) &&
                  for_each_pairing(&self, carry_names, error);
    }
    if (is_well && self.n_recordings)
        log_info("kept your checked stretches, calls, names and rejections in %zu recording%s",
                 self.n_recordings, self.n_recordings == 1 ? "" : "s");
    free(self.votes);
    database_close(self.database);
    database_close(self.earlier);
    return is_well;
}
