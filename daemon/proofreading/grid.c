#include "daemon/proofreading/grid.h"

#include "core/dictionary/similarity.h"
#include "core/numbers.h"
#include "daemon/store/patches.h"
#include "daemon/store/stretches.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* Only so many are compared in full: those that are nearest in duration and frequency. */
    MAX_COMPARED_CALLS = 5000,
};

static int by_rank(const void *a, const void *b)
{
    const struct ranked_call *left = a, *right = b;
    return left->rank != right->rank ? compare_numbers(left->rank, right->rank)
                                     : compare_numbers((double)left->call, (double)right->call);
}

static enum shaping shaping_of_recording(struct database *database, const struct config *config,
                                         uint64_t id)
{
    struct stored_recording recording = stored_recording(database, id);
    enum call_kind kind = preset_detectors[recording.preset].kind;
    stored_recording_free(&recording);
    return config_learning(&config->dictionary, kind).shaping;
}

/* Ranks the calls by the dictionary's own similarity, and keeps those that follow grid.after. */
static size_t rank_by_likeness(struct database *database, enum shaping shaping,
                               const struct patch *model, struct grid_query grid,
                               struct ranked_call *calls, size_t n_calls)
{
    struct features pair = features_create(shaping, 2);
    pair.traits[0] = shape_patch(shaping, model, features_vector(&pair, 0));
    size_t n_kept = 0;
    for (size_t i = 0; i < n_calls; i++) {
        struct patch patch;
        if (!stored_patch(database, calls[i].call, &patch) ||
            patch.grid_version != model->grid_version)
            continue;
        pair.traits[1] = shape_patch(shaping, &patch, features_vector(&pair, 1));
        float similarity =
            features_similarity(&pair, 0, features_vector(&pair, 1), &pair.traits[1]);
        calls[n_kept] =
            (struct ranked_call){calls[i].call == grid.like ? -2 : -similarity, calls[i].call};
        n_kept += by_rank(&calls[n_kept], &grid.after) > 0;
    }
    features_free(&pair);
    qsort(calls, n_kept, sizeof *calls, by_rank);
    return n_kept;
}

bool grid_choose(struct database *database, const struct config *config,
                 const struct call_query *query, const char *dictionary, struct grid_query grid,
                 struct ranked_call *calls, size_t *n_calls, struct refusal *refusal)
{
    if (grid.order != GRID_BY_LIKENESS) {
        *n_calls = stored_ranked_calls(database, query, dictionary, grid, calls, query->limit);
        return true;
    }
    struct patch model;
    uint64_t recording = stored_box(database, grid.like).recording;
    if (!recording || !stored_patch(database, grid.like, &model))
        return refuse(refusal, "unknown_call",
                      "there is no call %" PRIu64 ", or it has been corrected since", grid.like);
    struct ranked_call *near = NEW_ARRAY(struct ranked_call, MAX_COMPARED_CALLS);
    size_t n_near =
        stored_ranked_calls(database, query, dictionary, grid, near, MAX_COMPARED_CALLS);
    n_near = rank_by_likeness(database, shaping_of_recording(database, config, recording), &model,
                              grid, near, n_near);
    *n_calls = size_min(n_near, query->limit);
    memcpy(calls, near, *n_calls * sizeof *calls);
    free(near);
    return true;
}
