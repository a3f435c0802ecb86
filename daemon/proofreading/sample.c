#include "daemon/proofreading/sample.h"

#include "core/random.h"
#include "core/stats/accuracy.h"
#include "core/text.h"

#include <stdlib.h>

/* The times of a check and of listening are rounded differently. */
static const double rounding_s = 0.002;
/* Calls are matched so far beyond a stretch, since a correction may move one across its edge. */
static const double margin_s = 1;

struct ranked_stretch {
    struct stretch_id id;
    enum stratum_kind kind;
    uint64_t rank;
};

struct survey {
    struct database *database;
    struct stratum strata[N_STRATA];
    struct ranked_stretch first_unchecked[N_STRATA];
    struct ranked_stretch *checked;
    size_t n_checked, capacity;
    double n_found, listened_s, checked_s, sampled_s;
};

/* The detector's calls in a part of one recording. */
struct found_calls {
    struct intervals listened;
    struct intervals counted;
    uint64_t *stretches; /* These hold any call, even one that does not count. */
    size_t n_stretches, capacity;
};

static void take_found(void *user, struct interval call, bool counts)
{
    struct found_calls *found = user;
    if (!intervals_overlap_s(&found->listened,
                             (struct interval){call.onset_s, call.onset_s + 1e-6}))
        return;
    if (counts)
        intervals_add(&found->counted, call);
    RESERVE(found->stretches, found->capacity, found->n_stretches + 1);
    found->stretches[found->n_stretches++] = stretch_index_of(call);
}

static struct found_calls read_found(struct database *database, uint64_t recording,
                                     struct interval span)
{
    struct found_calls found = {.listened = stored_listened(database, recording, span)};
    stored_found_calls(database, recording, span, take_found, &found);
    return found;
}

static void found_calls_free(struct found_calls *found)
{
    free(found->listened.items);
    free(found->counted.items);
    free(found->stretches);
}

static uint64_t seed_of(const struct stored_recording *recording)
{
    cJSON *settings = cJSON_Parse(recording->settings);
    const char *model =
        json_flag(settings, "model_only_labels") ? NULL : json_text(settings, "model_checksum");
    uint64_t seed = text_hash(text_hash(0, recording->audio), model ? model : "");
    cJSON_Delete(settings);
    return seed;
}

static void take_stretch(struct survey *survey, struct ranked_stretch stretch, bool is_checked)
{
    struct ranked_stretch *first = &survey->first_unchecked[stretch.kind];
    survey->strata[stretch.kind].n_stretches++;
    if (is_checked) {
        RESERVE(survey->checked, survey->capacity, survey->n_checked + 1);
        survey->checked[survey->n_checked++] = stretch;
    } else if (stretch.rank < first->rank) {
        *first = stretch;
    }
}

static void survey_recording(struct survey *survey, const struct stored_recording *recording)
{
    struct interval whole = {0, INFINITY};
    struct found_calls found = read_found(survey->database, recording->id, whole);
    struct intervals unchecked = stored_unchecked(survey->database, recording->id);
    size_t n_stretches = (size_t)ceil(recording->length_s / STRETCH_S);
    bool *has_calls = NEW_ARRAY(bool, n_stretches + 1);
    for (size_t i = 0; i < found.n_stretches; i++)
        has_calls[found.stretches[i] < n_stretches ? found.stretches[i] : n_stretches] = true;

    struct random random = {seed_of(recording)};
    for (size_t index = 0; index < n_stretches; index++) {
        struct ranked_stretch stretch = {{recording->id, index},
                                         has_calls[index] ? WITH_CALLS : WITHOUT_CALLS,
                                         random_bits(&random) >> 1};
        if (intervals_overlap_s(&found.listened, stretch_span(index)) > rounding_s)
            take_stretch(survey, stretch,
                         intervals_overlap_s(&unchecked, stretch_span(index)) <= rounding_s);
    }
    survey->n_found += (double)found.counted.n;
    survey->listened_s += intervals_overlap_s(&found.listened, whole);
    survey->checked_s +=
        intervals_overlap_s(&found.listened, whole) - intervals_overlap_s(&unchecked, whole);
    free(has_calls);
    free(unchecked.items);
    found_calls_free(&found);
}

static struct intervals read_true_calls(struct database *database, uint64_t recording,
                                        struct interval span, const struct intervals *listened)
{
    struct call_boxes boxes = stored_boxes(database, recording, span, INT64_MAX);
    struct intervals calls = {0};
    for (size_t i = 0; i < boxes.n; i++)
        if (!boxes.items[i].is_rejected &&
            intervals_overlap_s(listened, boxes.items[i].interval) > 0)
            intervals_add(&calls, boxes.items[i].interval);
    free(boxes.items);
    return calls;
}

static double count_in(const struct intervals *calls, uint64_t index)
{
    double count = 0;
    for (size_t i = 0; i < calls->n; i++)
        count += stretch_index_of(calls->items[i]) == index;
    return count;
}

/* A found call is right if it is matched with one that counts now, as `score` matches them. */
static void compare_stretch(struct survey *survey, struct ranked_stretch stretch)
{
    uint64_t index = stretch.id.index;
    struct interval span = stretch_span(index);
    struct interval around = {span.onset_s - margin_s, span.offset_s + margin_s};
    struct found_calls found = read_found(survey->database, stretch.id.recording, around);
    struct intervals truth =
        read_true_calls(survey->database, stretch.id.recording, around, &found.listened);
    size_t n_pairs;
    struct pair *pairs =
        match_intervals(truth.items, truth.n, found.counted.items, found.counted.n, &n_pairs);
    double n_found = count_in(&found.counted, index);
    struct checked_stretch counts = {n_found, n_found, count_in(&truth, index)};
    for (size_t i = 0; i < n_pairs && truth.items && found.counted.items; i++) {
        counts.n_false -= stretch_index_of(found.counted.items[pairs[i].found]) == index;
        counts.n_missed -= stretch_index_of(truth.items[pairs[i].reference]) == index;
    }
    struct stratum *stratum = &survey->strata[stretch.kind];
    RESERVE(stratum->sample, stratum->capacity, stratum->n_sampled + 1);
    stratum->sample[stratum->n_sampled++] = counts;
    survey->sampled_s += intervals_overlap_s(&found.listened, span);
    free(pairs);
    free(truth.items);
    found_calls_free(&found);
}

void json_add_stretch(cJSON *json, struct stretch_id stretch)
{
    json_add_whole(json, "recording", stretch.recording);
    json_add_whole(json, "from_s", stretch.index * STRETCH_S);
    json_add_whole(json, "to_s", (stretch.index + 1) * STRETCH_S);
}

static void add_share(cJSON *json, const char *key, struct share share)
{
    if (isnan(share.value)) {
        cJSON_AddNullToObject(json, key);
        return;
    }
    cJSON *object = cJSON_AddObjectToObject(json, key);
    json_add_rounded(object, "value", share.value, 4);
    json_add_rounded(object, "low", share.low, 4);
    json_add_rounded(object, "high", share.high, 4);
}

static void describe(const struct survey *survey, cJSON *json)
{
    struct accuracy accuracy = accuracy_estimate(survey->strata, survey->n_found);
    json_add_rounded(json, "listened_s", survey->listened_s, 3);
    json_add_rounded(json, "checked_s", fmax(0, survey->checked_s), 3);
    json_add_rounded(json, "sampled_s", survey->sampled_s, 3);
    json_add_whole(json, "with_calls", survey->strata[WITH_CALLS].n_sampled);
    json_add_whole(json, "without_calls", survey->strata[WITHOUT_CALLS].n_sampled);
    json_add_rounded(json, "found", accuracy.seen.n_found, 0);
    json_add_rounded(json, "false", accuracy.seen.n_false, 0);
    json_add_rounded(json, "missed", accuracy.seen.n_missed, 0);
    add_share(json, "precision", accuracy.precision);
    add_share(json, "recall", accuracy.recall);
    cJSON_AddBoolToObject(json, "settled", accuracy.is_settled);
    cJSON *stretches = cJSON_AddArrayToObject(json, "stretches");
    if (accuracy.next != N_STRATA)
        json_add_stretch(json_append_object(stretches), survey->first_unchecked[accuracy.next].id);
}

void sample_describe(struct database *database, cJSON *json)
{
    struct survey survey = {.database = database,
                            .first_unchecked = {{.rank = UINT64_MAX}, {.rank = UINT64_MAX}}};
    struct stored_recordings recordings = stored_checkable_recordings(database);
    for (size_t i = 0; i < recordings.n; i++)
        survey_recording(&survey, &recordings.items[i]);
    stored_recordings_free(&recordings);
    for (size_t i = 0; i < survey.n_checked; i++)
        if (survey.checked[i].rank < survey.first_unchecked[survey.checked[i].kind].rank)
            compare_stretch(&survey, survey.checked[i]);
    describe(&survey, json);
    free(survey.checked);
    for (size_t kind = 0; kind < N_STRATA; kind++)
        free(survey.strata[kind].sample);
}
