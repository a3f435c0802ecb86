#include "core/dictionary/cluster.h"

#include "core/dictionary/inliers.h"
#include "core/dictionary/kmeans.h"
#include "core/dictionary/merging.h"
#include "core/dictionary/spectral.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    MAX_PIECES = 48,
    MIN_TYPE_CALLS = 5,
    CALLS_PER_STRAY = 400, /* a type has at least one call in so many */
};

/* Whistles lie on smooth sheets, where fewer codes cross any one line than in a cloud of song. */
static const struct merging whistle_merging = {.link_per_distance = 0.5, .min_distance = 0.1};
static const struct merging song_merging = {.link_per_distance = 1.25, .min_distance = 0.03};

static const double settled_song_reluctance = 4;

/* Divides each piece among the earlier labels of its nodes, so that the earlier boundaries can be
 * kept. Too few nodes to be a piece go with the largest part. Returns each new piece's label. */
static int *cut_along_earlier(int *pieces, size_t *n_pieces, const int *labels, size_t n)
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
                sizes[cut[node]] < size_max(MIN_TYPE_CALLS, sizes[largest] / 10))
                cut[node] = (int)largest;
    }
    memcpy(pieces, cut, n * sizeof *pieces);
    *n_pieces = n_cut;
    free(sizes);
    free(cut);
    return cut_labels;
}

/* If everything was heard ten times over, it takes ten times the calls to make a type. But a sound
 * that is a tenth of all is a type even if every one is a copy. */
static double min_type_copies(const struct inliers *inliers)
{
    float *copies = memory_copy(inliers->copies, inliers->n, sizeof *copies);
    double total = vector_sum(copies, inliers->n);
    vector_sort(copies, inliers->n);
    size_t middle = 0;
    double below = copies[0];
    while (below < total / 2)
        below += copies[++middle];
    double repeats = fmin(copies[middle], total / (10 * MIN_TYPE_CALLS));
    free(copies);
    return fmax(MIN_TYPE_CALLS * fmax(repeats, 1), total / CALLS_PER_STRAY);
}

/* Hearing the same few calls yet again is no reason to change one's mind. */
static double hysteresis(const struct inliers *inliers)
{
    bool is_repetition = inliers->n < MIN_SETTLED_CALLS &&
                         vector_sum(inliers->copies, inliers->n) > 1.5F * (float)inliers->n;
    return is_repetition ? 6 : 1.6;
}

static void find_types(struct clustering *result, const struct gram *gram,
                       const struct inliers *inliers, enum shaping shaping,
                       const struct precedent *precedent, int *pieces)
{
    size_t n = gram->n;
    if (n <= MAX_PIECES) {
        result->n_pieces = n;
        for (size_t node = 0; node < n; node++)
            pieces[node] = (int)node;
    } else {
        result->n_pieces = size_min(MAX_PIECES, (size_t)lround(sqrt((double)n)));
        spectral_cluster(&result->graph, result->n_pieces, pieces);
    }

    int *piece_labels = NULL;
    /* A guess from few calls is not worth holding on to once there are many more. */
    if (precedent && (precedent->n_distinct >= MIN_SETTLED_CALLS ||
                      2 * precedent->n_distinct > inliers->n_distinct)) {
        int *labels = NEW_ARRAY(int, n);
        for (size_t node = 0; node < n; node++)
            labels[node] = precedent->labels[inliers->calls[node]];
        piece_labels = cut_along_earlier(pieces, &result->n_pieces, labels, n);
        free(labels);
    }
    struct merging merging = shaping == SHAPING_WHISTLE ? whistle_merging : song_merging;
    merging.copies = inliers->copies;
    merging.min_copies = min_type_copies(inliers);
    merging.earlier_labels = piece_labels;
    merging.hysteresis = merging.reluctance = hysteresis(inliers);
    /* One piece that straddles two syllables can join them by chance. Whistles get no such hold,
     * since on their continuum the types would then only ever divide. */
    if (shaping != SHAPING_WHISTLE && precedent && precedent->n_distinct >= MIN_SETTLED_CALLS)
        merging.reluctance = fmax(merging.reluctance, settled_song_reluctance);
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
                                const struct precedent *precedent)
{
    static const enum coder coders[] = {[METHOD_LASSO] = CODER_LASSO,
                                        [METHOD_PURSUIT] = CODER_PURSUIT,
                                        [METHOD_COSINE_SPECTRAL] = CODER_COSINE};
    if (settings->method == METHOD_KMEANS)
        return cluster_by_kmeans(features, settings->size);

    struct gram gram = features_gram(features);
    struct inliers inliers = inliers_find(features, &gram, settings->tau);
    gram_keep(&gram, inliers.calls, inliers.n);
    struct clustering result = {
        .n_distinct = inliers.n_distinct,
        .graph = graph_of(&gram, coders[settings->method], (float)settings->lambda),
        .node_calls = memory_copy(inliers.calls, inliers.n, sizeof *inliers.calls),
    };

    int *pieces = NEW_ARRAY(int, gram.n);
    if (settings->size) {
        result.n_pieces = size_min(settings->size, gram.n);
        spectral_cluster(&result.graph, result.n_pieces, pieces);
        number_types(&result, pieces, gram.n);
    } else {
        find_types(&result, &gram, &inliers, features->shaping, precedent, pieces);
    }
    result.pieces = NEW_ARRAY(int, features->n);
    for (size_t call = 0; call < features->n; call++)
        result.pieces[call] = inliers.nodes[call] < 0 ? -1 : pieces[inliers.nodes[call]];
    free(pieces);
    inliers_free(&inliers);
    gram_free(&gram);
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
