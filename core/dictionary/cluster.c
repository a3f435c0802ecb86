#include "core/dictionary/cluster.h"

#include "core/dictionary/inliers.h"
#include "core/dictionary/kmeans.h"
#include "core/dictionary/merging.h"
#include "core/dictionary/spectral.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MAX_PIECES = 48,
    MIN_TYPE_CALLS = 5,
    RAREST_TYPE_ONE_IN = 400,  /* a type has at least one call in so many */
    SMALLEST_PART_ONE_IN = 10, /* of the largest part, when a piece is split */
};

/* Whistles vary along few dimensions, so fewer codes cross a cut through one of their types than
 * through a type of song. They therefore merge on a weaker link. */
static const struct merging whistle_merging = {.min_link_ratio = 0.5, .min_distance = 0.1};
static const struct merging song_merging = {
    .min_link_ratio = 1.4, .min_distance = 0.03, .weighs_by_size = true};

/* Pieces must be smaller than the rarest type that is to be found. */
static const double pieces_per_root_call = 1.5;

/* Factors on the merge score; see struct merging. */
static const double usual_hysteresis = 1.6;
static const double playback_hysteresis = 6;
static const double settled_apart_hysteresis = 4;
static const double settled_whistle_together_hysteresis = 6;
/* Few distinct calls, heard more often than this on average, are taken for a playback. */
static const float min_playback_repeats = 1.5F;

/* Splits each piece by the previous labels of its nodes, so that merging can restore the previous
 * boundaries. A part that is too small stays with the largest. Returns each new piece's label. */
static int *split_by_previous_labels(int *pieces, size_t *n_pieces, const int *labels, size_t n)
{
    int *cut = NEW_ARRAY(int, n);
    int *cut_labels = NEW_ARRAY(int, n);
    size_t *sizes = NEW_ARRAY(size_t, n);
    size_t n_cut = 0;
    for (int piece = 0; piece < (int)*n_pieces; piece++) {
        size_t first = n_cut;
        size_t largest = first;
        for (size_t node = 0; node < n; node++) {
            if (pieces[node] != piece)
                continue;
            size_t part = first;
            while (part < n_cut && cut_labels[part] != labels[node])
                part++;
            n_cut += part == n_cut;
            cut_labels[part] = labels[node];
            cut[node] = (int)part;
            if (++sizes[part] > sizes[largest])
                largest = part;
        }
        for (size_t node = 0; node < n; node++)
            if (pieces[node] == piece &&
                sizes[cut[node]] < size_max(MIN_TYPE_CALLS, sizes[largest] / SMALLEST_PART_ONE_IN))
                cut[node] = (int)largest;
    }
    memcpy(pieces, cut, n * sizeof *pieces);
    *n_pieces = n_cut;
    free(sizes);
    free(cut);
    return cut_labels;
}

/* The fewest calls, copies included, that make a type. It scales with the median number of copies,
 * or a looped playback would make a type of every sound. The cap lets a common sound (see
 * is_common) be a type even so. */
static double min_type_copies(const struct inliers *inliers)
{
    float *copies = memory_copy(inliers->copies, inliers->n, sizeof *copies);
    double total = vector_sum(copies, inliers->n);
    vector_sort(copies, inliers->n);
    size_t middle = 0;
    double below = copies[0];
    while (below < total / 2)
        below += copies[++middle];
    double repeats = fmin(copies[middle], total / (COMMON_ONE_IN * MIN_TYPE_CALLS));
    free(copies);
    return fmax(MIN_TYPE_CALLS * fmax(repeats, 1), total / RAREST_TYPE_ONE_IN);
}

/* Hysteresis is stronger in a playback of few calls. Repeats add no evidence, and without this the
 * types would change by chance at each relearn. */
static double hysteresis(const struct inliers *inliers)
{
    bool is_playback =
        inliers->n < MIN_SETTLED_CALLS &&
        vector_sum(inliers->copies, inliers->n) > min_playback_repeats * (float)inliers->n;
    return is_playback ? playback_hysteresis : usual_hysteresis;
}

static void find_types(struct clustering *result, const struct gram *gram,
                       const struct inliers *inliers, enum shaping shaping,
                       const struct prior *prior, int *pieces)
{
    size_t n = gram->n;
    if (n <= MAX_PIECES) {
        result->n_pieces = n;
        for (size_t node = 0; node < n; node++)
            pieces[node] = (int)node;
    } else {
        result->n_pieces =
            size_min(MAX_PIECES, (size_t)lround(pieces_per_root_call * sqrt((double)n)));
        spectral_cluster(&result->graph, result->n_pieces, pieces);
    }

    int *piece_labels = NULL;
    /* No hysteresis towards a provisional version once the distinct calls have doubled: it would
     * preserve the errors of a small training set. */
    if (prior &&
        (prior->n_distinct >= MIN_SETTLED_CALLS || 2 * prior->n_distinct > inliers->n_distinct)) {
        int *labels = NEW_ARRAY(int, n);
        for (size_t node = 0; node < n; node++)
            labels[node] = prior->labels[inliers->calls[node]];
        piece_labels = split_by_previous_labels(pieces, &result->n_pieces, labels, n);
        free(labels);
    }
    struct merging merging = shaping == SHAPING_WHISTLE ? whistle_merging : song_merging;

    merging.copies = inliers->copies;
    merging.min_copies = min_type_copies(inliers);
    merging.previous_labels = piece_labels;
    merging.together_hysteresis = merging.apart_hysteresis = hysteresis(inliers);
    /* One piece that straddles two types can merge them by chance, so settled ones need more
     * evidence to merge. Whistles need more to split too: their continuum can be cut anywhere. */
    if (prior && prior->n_distinct >= MIN_SETTLED_CALLS) {
        merging.apart_hysteresis = fmax(merging.apart_hysteresis, settled_apart_hysteresis);
        if (shaping == SHAPING_WHISTLE)
            merging.together_hysteresis = settled_whistle_together_hysteresis;
    }

    result->piece_types = NEW_ARRAY(int, result->n_pieces);
    result->n_types =
        merge_pieces(gram, &result->graph, pieces, result->n_pieces, &merging, result->piece_types);
    free(piece_labels);
}

/* With a given size, each piece that has calls is a type. */
static void number_types(struct clustering *result, const int *pieces, size_t n)
{
    result->piece_types = NEW_ARRAY(int, result->n_pieces);
    for (size_t node = 0; node < n; node++)
        result->piece_types[pieces[node]] = 1;
    for (size_t piece = 0; piece < result->n_pieces; piece++)
        result->piece_types[piece] = result->piece_types[piece] ? (int)result->n_types++ : -1;
}

static struct clustering cluster_by_kmeans(const struct features *features, size_t size)
{
    struct clustering result = {.n_pieces = size_min(size, features->n),
                                .pieces = NEW_ARRAY(int, features->n),
                                .n_distinct = features->n};
    kmeans(features->vectors, features->n, features->dimensions, result.n_pieces, result.pieces);
    number_types(&result, result.pieces, features->n);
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
    struct clustering result = {
        .n_distinct = inliers.n_distinct,
        .graph = memo_make_graph(memo, gram, node_ids, coders[settings->method],
                                 (float)settings->lambda),
        .node_calls = memory_copy(inliers.calls, inliers.n, sizeof *inliers.calls),
    };

    int *pieces = NEW_ARRAY(int, gram.n);
    if (settings->size) {
        result.n_pieces = size_min(settings->size, gram.n);
        spectral_cluster(&result.graph, result.n_pieces, pieces);
        number_types(&result, pieces, gram.n);
    } else {
        find_types(&result, &gram, &inliers, features->shaping, prior, pieces);
    }
    result.pieces = NEW_ARRAY(int, features->n);
    for (size_t call = 0; call < features->n; call++)
        result.pieces[call] = inliers.nodes[call] < 0 ? -1 : pieces[inliers.nodes[call]];
    free(pieces);
    inliers_free(&inliers);

    return result;
}

void clustering_free(struct clustering *clustering)
{
    free(clustering->pieces);
    free(clustering->piece_types);
    free(clustering->node_calls);
    graph_free(&clustering->graph);
}

int *clustering_types(const struct clustering *clustering, const struct features *features,
                      struct features *centroids)
{
    int *types = NEW_ARRAY(int, features->n);
    for (size_t call = 0; call < features->n; call++) {
        int piece = clustering->pieces[call];
        types[call] = piece < 0 ? -1 : clustering->piece_types[piece];
    }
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
            sum += 1 /
                   fmax(1e-9, 1 - vector_dot(features_vector(centroids, a),
                                             features_vector(centroids, b), centroids->dimensions));
    return n_pairs > 0 ? n_pairs / sum : NAN;
}
