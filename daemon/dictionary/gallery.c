#include "daemon/dictionary/gallery.h"

#include "core/dictionary/call_tsne.h"
#include "core/numbers.h"
#include "daemon/store/training_sets.h"
#include "proto/replies.h"

#include <stdlib.h>

enum {
    SHOWN_EXAMPLES = 6,
    SHOWN_OUTLIERS = 24,
    MAX_TSNE_CALLS = 1500, /* about a second's work */
};

struct gallery gallery_load(struct database *database, struct live_dictionary *live)
{
    const struct dictionary_identity *identity = live_dictionary_identity(live);
    struct gallery gallery = {.identity = identity};
    struct dictionary *newest = live_dictionary_newest(live);
    if (!newest)
        return gallery;
    struct training_pool pool = {identity->id, newest->grid_version};
    dictionary_release(newest);
    stored_learned_calls(database, pool, &gallery.training_set);
    if (!gallery.training_set.n) /* it was imported */
        stored_even_calls(database, pool, MAX_TSNE_CALLS, &gallery.training_set);
    for (size_t i = 0; i < gallery.training_set.n; i++)
        gallery.training_set.calls[i]->match =
            live_dictionary_label(live, &gallery.training_set.calls[i]->patch,
                                  gallery.training_set.calls[i]->time_s)
                .match;
    return gallery;
}

/* By label with the outliers last, and the most typical first. */
static int by_label(const void *a, const void *b)
{
    struct type_match left = (*(struct training_call *const *)a)->match;
    struct type_match right = (*(struct training_call *const *)b)->match;
    if (left.outlier != right.outlier)
        return left.outlier - right.outlier;
    if (left.label != right.label && !left.outlier)
        return left.label - right.label;
    return compare_numbers(right.similarity, left.similarity);
}

/* Spread evenly, from the most typical to the least. */
static void add_calls(cJSON *list, struct training_call *const *calls, size_t n, size_t max)
{
    size_t n_shown = size_min(n, max);
    for (size_t i = 0; i < n_shown; i++)
        reply_append_example(list, calls[i * n / n_shown]);
}

/* With the mean of its patches, scaled to full brightness. */
static void add_type(cJSON *types, struct training_call *const *calls, size_t n)
{
    float sums[PATCH_CELLS] = {0};
    float *durations_ms = NEW_ARRAY(float, n);
    for (size_t i = 0; i < n; i++) {
        durations_ms[i] = calls[i]->patch.duration_ms;
        for (size_t cell = 0; cell < PATCH_CELLS; cell++)
            sums[cell] += (float)((const uint8_t *)calls[i]->patch.cells)[cell];
    }
    struct patch centroid = {.duration_ms = vector_quantile(durations_ms, n, 0.5)};
    float scale = UINT8_MAX / larger(sums[vector_peak(sums, PATCH_CELLS)], 1);
    for (size_t cell = 0; cell < PATCH_CELLS; cell++)
        ((uint8_t *)centroid.cells)[cell] = (uint8_t)(scale * sums[cell]);

    add_calls(reply_append_type(types, calls[0]->match.label, &centroid), calls, n, SHOWN_EXAMPLES);
    free(durations_ms);
}

void gallery_describe(const struct gallery *gallery, struct database *database, cJSON *reply)
{
    size_t n = gallery->training_set.n;
    struct training_call **calls = memory_copy(gallery->training_set.calls, n, sizeof *calls);
    qsort(calls, n, sizeof *calls, by_label);
    json_add_rounded(reply, "low_hz", preset_detectors[gallery->identity->preset].grid_low_hz, 0);
    json_add_rounded(reply, "high_hz", preset_detectors[gallery->identity->preset].grid_high_hz, 0);
    cJSON *types = cJSON_AddArrayToObject(reply, "types");
    size_t first = 0;
    for (size_t end = 0; first < n && !calls[first]->match.outlier; first = end) {
        while (end < n && !calls[end]->match.outlier &&
               calls[end]->match.label == calls[first]->match.label)
            end++;
        add_type(types, calls + first, end - first);
    }
    add_calls(cJSON_AddArrayToObject(reply, "outliers"), calls + first, n - first, SHOWN_OUTLIERS);
    stored_lineage(database, gallery->identity->id, reply_append_link,
                   cJSON_AddArrayToObject(reply, "lineage"));
    free(calls);
}

struct layout {
    const struct training_set *shown;
    gallery_point_fn *visit;
    void *user;
};

static void pass_point(void *user, size_t call, const place position)
{
    const struct layout *layout = user;
    layout->visit(layout->user, layout->shown->calls[call], position);
}

void gallery_lay_out(const struct gallery *gallery, const struct learning *learning,
                     gallery_point_fn *visit, void *user)
{
    size_t n = size_min(gallery->training_set.n, MAX_TSNE_CALLS);
    struct training_set shown = {
        .calls = NEW_ARRAY(struct training_call *, n), .n = n, .capacity = n};
    for (size_t i = 0; i < n; i++)
        shown.calls[i] = gallery->training_set.calls[i * gallery->training_set.n / n];
    struct features features = training_set_features(&shown, learning->shaping);
    call_tsne_lay_out(&features, &learning->clustering, pass_point,
                      &(struct layout){&shown, visit, user});
    features_free(&features);
    free(shown.calls);
}
