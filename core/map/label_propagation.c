#include "core/map/label_propagation.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    UNNAMED = -1,
    MAX_PASSES = 10,
};
/* A call's neighbours share one vote, and its nearest example has up to example_votes. With fewer
 * than min_votes for any name, the call stays as it was. */
static const float min_votes = 0.05F;
static const float example_votes = 2;
/* The example's vote rises from nothing to its full weight between these similarities. */
static const double no_vote_similarity = 0.7;
static const double full_vote_similarity = 0.9;

/* Slices of unlike calls are neighbours too, so votes alone would carry one name to every call. To
 * be named at all, a call must be this like an example. A loose likeness will do for a call of an
 * example's type; and for any once this share of the window has an example, since the rest are then
 * mostly variants. */
static const double min_similarity = 0.8;
static const double min_loose_similarity = 0.3;
static const double min_covered_share = 0.7;

/* A call in the window. Names are indices of examples: the first with that name. */
struct mapped_call {
    uint64_t call;
    size_t first, end; /* its points */
    int name, reported_name;
    bool is_example, is_like_an_example, is_somewhat_like;
    int nearest_example_name;
    float example_confidence; /* 0 to 1, from the similarity to that example */
    float near_share; /* of its slices that have a slice of an example among their neighbours */
};

struct label_propagation {
    struct map *map;
    struct named_call *examples;
    size_t n_examples;
    struct features example_features;
    float (*example_slices)[MAP_FEATURES];
    size_t n_example_slices;
    struct mapped_call *calls;
    size_t n_calls;
};

static int name_of_example(const struct label_propagation *propagation, size_t example)
{
    int first = 0;
    while (strcmp(propagation->examples[first].name, propagation->examples[example].name) != 0)
        first++;
    return first;
}

struct label_propagation *label_propagation_create(struct map *map, enum shaping shaping,
                                                   const struct named_call *examples, size_t count)
{
    struct label_propagation *propagation = NEW(struct label_propagation);
    *propagation =
        (struct label_propagation){.map = map,
                                   .examples = memory_copy(examples, count, sizeof *examples),
                                   .n_examples = count,
                                   .example_features = features_create(shaping, count)};
    size_t capacity = 0;
    for (size_t example = 0; example < count; example++) {
        propagation->example_features.traits[example] =
            shape_patch(shaping, &examples[example].patch,
                        features_vector(&propagation->example_features, example));
        size_t n_slices;
        struct slice *slices = patch_to_slices(&examples[example].patch, &n_slices);
        RESERVE(propagation->example_slices, capacity, propagation->n_example_slices + n_slices);
        for (size_t i = 0; i < n_slices; i++)
            map_describe(map, &(struct map_point){.slice = slices[i], .position = (uint32_t)i},
                         propagation->example_slices[propagation->n_example_slices++]);
        free(slices);
    }
    return propagation;
}

void label_propagation_destroy(struct label_propagation *propagation)
{
    if (!propagation)
        return;
    free(propagation->calls);
    free(propagation->examples);
    free(propagation->example_slices);
    features_free(&propagation->example_features);
    free(propagation);
}

static bool is_type_of_an_example(const struct label_propagation *propagation, int label)
{
    for (size_t i = 0; label != NO_LABEL && i < propagation->n_examples; i++)
        if (propagation->examples[i].label == label)
            return true;
    return false;
}

static struct mapped_call compare_with_examples(const struct label_propagation *propagation,
                                                const struct map_point *points, size_t first,
                                                size_t end)
{
    struct mapped_call mapped_call = {.call = points[first].call,
                                      .first = first,
                                      .end = end,
                                      .name = UNNAMED,
                                      .reported_name = UNNAMED};
    for (size_t example = 0; example < propagation->n_examples; example++)
        if (propagation->examples[example].call == mapped_call.call) {
            mapped_call.name = name_of_example(propagation, example);
            mapped_call.is_example = true;
        }

    struct patch patch = slices_to_patch(&points[first].slice, end - first, sizeof *points);
    float vector[PATCH_CELLS];
    float similarity;
    struct traits traits = shape_patch(propagation->example_features.shaping, &patch, vector);
    mapped_call.nearest_example_name = name_of_example(
        propagation, features_nearest(&propagation->example_features, vector, traits, &similarity));
    mapped_call.is_somewhat_like = similarity >= min_loose_similarity;
    mapped_call.is_like_an_example =
        similarity >= min_similarity ||
        (mapped_call.is_somewhat_like && is_type_of_an_example(propagation, points[first].label));
    mapped_call.example_confidence = (float)clamp(
        (similarity - no_vote_similarity) / (full_vote_similarity - no_vote_similarity), 0, 1);
    for (size_t point = first; mapped_call.example_confidence > 0 && point < end; point++) {
        size_t slice = 0;
        while (slice < propagation->n_example_slices &&
               !map_is_near(propagation->map, point, propagation->example_slices[slice]))
            slice++;
        mapped_call.near_share +=
            slice < propagation->n_example_slices ? 1 / (float)(end - first) : 0;
    }
    return mapped_call;
}

/* Lists the window's calls anew, keeping what is known of those that stayed. Returns the index of
 * each point's call, which the caller frees. */
static size_t *refresh_calls(struct label_propagation *propagation, struct map_view view)
{
    struct mapped_call *calls = NEW_ARRAY(struct mapped_call, view.n);
    size_t *point_calls = NEW_ARRAY(size_t, view.n);
    size_t n_calls = 0;
    size_t old = 0;
    for (size_t first = 0, end; first < view.n; first = end, n_calls++) {
        uint64_t call = view.points[first].call;
        for (end = first; end < view.n && view.points[end].call == call; end++)
            point_calls[end] = n_calls;
        while (old < propagation->n_calls && propagation->calls[old].call != call)
            old++;
        if (old == propagation->n_calls) {
            calls[n_calls] = compare_with_examples(propagation, view.points, first, end);
            continue;
        }
        calls[n_calls] = propagation->calls[old];
        calls[n_calls].first = first;
        calls[n_calls].end = end;
    }
    free(propagation->calls);
    propagation->calls = calls;
    propagation->n_calls = n_calls;
    return point_calls;
}

static int vote_on_name(const struct label_propagation *propagation,
                        const struct mapped_call *mapped_call, const size_t *point_calls,
                        float *votes)
{
    const struct links *links = map_links(propagation->map);
    memset(votes, 0, propagation->n_examples * sizeof *votes);
    votes[mapped_call->nearest_example_name] =
        example_votes * mapped_call->example_confidence * mapped_call->near_share;
    float scale = (float)links->n_points / (float)(mapped_call->end - mapped_call->first);
    for (size_t i = links->starts[mapped_call->first]; i < links->starts[mapped_call->end]; i++) {
        const struct mapped_call *neighbour = &propagation->calls[point_calls[links->items[i].to]];
        if (neighbour != mapped_call && neighbour->name != UNNAMED)
            votes[neighbour->name] += scale * links->items[i].probability;
    }
    size_t best = vector_peak(votes, propagation->n_examples);
    return votes[best] >= min_votes ? (int)best : mapped_call->name;
}

void label_propagation_update(struct label_propagation *propagation,
                              label_propagation_listener_fn *listener, void *user)
{
    if (!propagation->n_examples)
        return;
    struct map_view view = map_view(propagation->map);
    size_t *point_calls = refresh_calls(propagation, view);
    float *votes = NEW_ARRAY(float, propagation->n_examples);
    struct mapped_call *end = propagation->calls + propagation->n_calls;
    double n_covered = 0;
    for (size_t i = 0; i < propagation->n_calls; i++)
        n_covered += propagation->calls[i].is_like_an_example;
    bool is_covered = n_covered >= min_covered_share * (double)propagation->n_calls;
    for (int pass = 0, n_changed = 1; pass < MAX_PASSES && n_changed; pass++) {
        n_changed = 0;
        for (struct mapped_call *mapped_call = propagation->calls; mapped_call < end;
             mapped_call++) {
            /* A call whose first slices have left the window keeps its name: the rest of it could
             * resemble another type. */
            if (mapped_call->is_example ||
                !(is_covered ? mapped_call->is_somewhat_like : mapped_call->is_like_an_example) ||
                view.points[mapped_call->first].position > 0)
                continue;
            int name = vote_on_name(propagation, mapped_call, point_calls, votes);
            n_changed += name != mapped_call->name;
            mapped_call->name = name;
        }
    }
    for (struct mapped_call *mapped_call = propagation->calls; mapped_call < end; mapped_call++) {
        if (mapped_call->name != mapped_call->reported_name)
            listener(user, mapped_call->call, propagation->examples[mapped_call->name].name);
        mapped_call->reported_name = mapped_call->name;
    }
    free(votes);
    free(point_calls);
}

const char *label_propagation_name(const struct label_propagation *propagation, uint64_t call)
{
    for (size_t i = 0; i < propagation->n_calls; i++)
        if (propagation->calls[i].call == call && propagation->calls[i].name != UNNAMED)
            return propagation->examples[propagation->calls[i].name].name;
    return NULL;
}
