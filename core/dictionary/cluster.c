#include "core/dictionary/cluster.h"

#include "core/dictionary/continuum.h"
#include "core/dictionary/grouping.h"
#include "core/dictionary/kmeans.h"
#include "core/dictionary/spectral.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

/* Pictures have so many dimensions that all their distances are alike. A gap then shows less, and a
 * few links mean more. */
static const struct grouping whistle_grouping = {.min_link_share = 0.03F, .min_gap = 2.2};
static const struct grouping picture_grouping = {.min_link_share = 0.014F, .min_gap = 1};

int clustering_add_type(struct clustering *clustering, struct found_type type)
{
    RESERVE(clustering->found, clustering->capacity, clustering->n_types + 1);
    clustering->found[clustering->n_types] = type;
    return (int)clustering->n_types++;
}

void clustering_join_types(struct clustering *clustering, size_t n_calls, int gone, int kept)
{
    int last = (int)--clustering->n_types;
    for (int *type = clustering->types; type < clustering->types + n_calls; type++) {
        *type = *type == gone ? kept : *type;
        *type = *type == last ? gone : *type;
    }
    clustering->found[gone] = clustering->found[last];
}

/* No hysteresis towards a provisional version once the distinct calls have doubled: it would
 * preserve the errors of a small training set. */
static bool is_worth_keeping(const struct prior *prior, size_t n_distinct)
{
    return prior && (prior->n_distinct >= MIN_SETTLED_CALLS || 2 * prior->n_distinct > n_distinct);
}

/* The values of these calls, which the caller frees. */
static int *select_values(const int *values, const size_t *calls, size_t n)
{
    int *selected = NEW_ARRAY(int, n);
    for (size_t i = 0; i < n; i++)
        selected[i] = values[calls[i]];
    return selected;
}

/* The group keeps its number for its first part. */
static void divide_group(struct clustering *result, const struct features *features, int group,
                         const struct prior *prior)
{
    size_t *members = NEW_ARRAY(size_t, features->n);
    size_t n = list_members(result->types, features->n, group, members);
    struct features own = features_select(features, members, n);
    int *labels = prior ? select_values(prior->labels, members, n) : NULL;
    int *parts = NEW_ARRAY(int, n);
    struct traits centres[MAX_CONTINUUM_PARTS];
    size_t max_parts = (size_t)((double)n / (2 * min_type_calls((double)features->n)));
    size_t n_parts = continuum_divide(&own, max_parts, labels, parts, centres);
    for (size_t part = 0; n_parts > 1 && part < n_parts; part++) {
        struct found_type found = {
            .standing = STANDING_CONTINUUM, .centre = centres[part], .parent = -1};
        int type = part ? clustering_add_type(result, found) : group;
        result->found[type] = found;
        for (size_t i = 0; i < n; i++)
            if (parts[i] == (int)part)
                result->types[members[i]] = type;
    }
    free(parts);
    free(labels);
    features_free(&own);
    free(members);
}

static size_t find_groups(const struct gram *gram, const struct graph *graph,
                          const struct inliers *inliers, enum shaping shaping,
                          const struct prior *prior, int *groups)
{
    int *previous = prior ? select_values(prior->groups, inliers->calls, inliers->n) : NULL;
    struct grouping grouping = shaping == SHAPING_WHISTLE ? whistle_grouping : picture_grouping;
    grouping.previous = previous;
    grouping.is_settled = prior && prior->n_distinct >= MIN_SETTLED_CALLS;
    size_t n_groups = groups_find(gram, graph, inliers, &grouping, groups);
    free(previous);
    return n_groups;
}

/* Makes a type of each group that has calls. `types` has the calls' groups, and then their types.
 */
static void number_types(struct clustering *result, size_t n_calls, size_t n_groups,
                         enum standing standing)
{
    int *numbers = NEW_ARRAY(int, n_groups);
    for (size_t call = 0; call < n_calls; call++)
        if (result->types[call] >= 0)
            numbers[result->types[call]] = 1;
    for (size_t group = 0; group < n_groups; group++)
        if (numbers[group])
            numbers[group] = clustering_add_type(
                result, (struct found_type){.standing = standing, .parent = -1});
    for (size_t call = 0; call < n_calls; call++)
        if (result->types[call] >= 0)
            result->types[call] = numbers[result->types[call]];
    free(numbers);
}

static void join_most_similar(struct clustering *result, const struct features *features)
{
    struct features means = features_create(features->shaping, result->n_types);
    features_average(features, result->types, &means);
    struct gram gram = features_gram(&means);
    size_t gone = 1, kept = 0;
    for (size_t a = 0; a < gram.n; a++)
        for (size_t b = 0; b < a; b++)
            if (gram_row(&gram, a)[b] > gram_row(&gram, gone)[kept]) {
                gone = a;
                kept = b;
            }
    clustering_join_types(result, features->n, (int)gone, (int)kept);
    gram_free(&gram);
    features_free(&means);
}

static struct clustering cluster_by_kmeans(const struct features *features, size_t size)
{
    struct clustering result = {.types = NEW_ARRAY(int, features->n), .n_distinct = features->n};
    size = size_min(size, features->n);
    features_kmeans(features, size, USUAL_KMEANS_RUNS, result.types);
    number_types(&result, features->n, size, STANDING_UNKNOWN);
    return result;
}

struct clustering cluster_calls(const struct features *features,
                                const struct clustering_settings *settings,
                                const struct prior *prior)
{
    struct memo memo = {0};
    uint64_t *ids = NEW_ARRAY(uint64_t, features->n);
    struct clustering result = cluster_calls_again(features, settings, prior, &memo, ids);
    free(ids);
    memo_forget(&memo);
    return result;
}

struct clustering cluster_calls_again(const struct features *features,
                                      const struct clustering_settings *settings,
                                      const struct prior *prior, struct memo *memo,
                                      const uint64_t *ids)
{
    assert(features->n > 0);
    assert(settings->method != METHOD_KMEANS || settings->size > 0);
    static const enum coder coders[] = {[METHOD_LASSO] = CODER_LASSO,
                                        [METHOD_PURSUIT] = CODER_PURSUIT,
                                        [METHOD_COSINE_SPECTRAL] = CODER_COSINE};
    if (settings->method == METHOD_KMEANS)
        return cluster_by_kmeans(features, settings->size);

    struct gram gram = memo_take_gram(memo, features, ids);
    struct inliers inliers = inliers_find(features, &gram, settings->tau);
    gram_keep(&gram, inliers.calls, inliers.n);
    uint64_t *node_ids = NEW_ARRAY(uint64_t, inliers.n);
    for (size_t node = 0; node < inliers.n; node++)
        node_ids[node] = ids[inliers.calls[node]];
    struct graph graph =
        memo_make_graph(memo, gram, node_ids, coders[settings->method], (float)settings->lambda);
    struct clustering result = {.n_distinct = inliers.n_distinct};

    prior = is_worth_keeping(prior, inliers.n_distinct) ? prior : NULL;
    int *groups = NEW_ARRAY(int, gram.n);
    /* A graph with more parts than there are to be types leaves a spectral cut to rounding, so such
     * parts are joined by their means. Plain patches are always cut as in the paper. */
    size_t n_groups = 0;
    if (!settings->size || shapings[features->shaping].n_traits)
        n_groups = find_groups(&gram, &graph, &inliers, features->shaping,
                               settings->size ? NULL : prior, groups);
    if (n_groups < settings->size) {
        n_groups = size_min(settings->size, gram.n);
        spectral_cluster(&graph, n_groups, groups);
    }
    result.types = NEW_ARRAY(int, features->n);
    for (size_t call = 0; call < features->n; call++)
        result.types[call] = inliers.nodes[call] < 0 ? -1 : groups[inliers.nodes[call]];
    number_types(&result, features->n, n_groups,
                 settings->size ? STANDING_UNKNOWN : STANDING_APART);
    while (settings->size && result.n_types > settings->size)
        join_most_similar(&result, features);
    if (!settings->size && features->shaping == SHAPING_WHISTLE)
        for (int group = 0; group < (int)n_groups; group++)
            divide_group(&result, features, group, prior);
    free(groups);
    graph_free(&graph);
    inliers_free(&inliers);

    return result;
}

void clustering_free(struct clustering *clustering)
{
    free(clustering->types);
    free(clustering->found);
}

int *clustering_types(const struct clustering *clustering, const struct features *features,
                      struct features *centroids)
{
    int *types = memory_copy(clustering->types, features->n, sizeof *types);
    *centroids = features_create(features->shaping, clustering->n_types);
    features_average(features, types, centroids);
    for (size_t call = 0; call < features->n; call++) {
        float similarity;
        if (types[call] < 0)
            types[call] = (int)features_nearest(centroids, features_vector(features, call),
                                                features->traits[call], &similarity);
    }
    return types;
}

double centroid_distance(const struct features *centroids)
{
    double sum = 0;
    double n_pairs = 0;
    for (size_t a = 0; a < centroids->n; a++)
        for (size_t b = 0; b < a; b++, n_pairs++)
            sum +=
                1 / fmax(1e-9, 1 - features_similarity(centroids, a, features_vector(centroids, b),
                                                       &centroids->traits[b]));
    return n_pairs > 0 ? n_pairs / sum : NAN;
}
