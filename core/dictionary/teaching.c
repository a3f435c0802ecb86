#include "core/dictionary/teaching.h"

#include "core/dictionary/kmeans.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <stdlib.h>

enum {
    MAX_PIECES = 4, /* of one type */
    CALLS_PER_PIECE = 8,
    N_PASSES = 10,
};
static const float first_rate = 0.1F;
static const float margin = 0.1F; /* of similarity */
static const double outlier_share = 0.01;
static const float max_outlier_similarity = 0.9F;

/* Writes each call's piece, and each piece's label. Returns how many there are. */
static size_t divide_types(const struct training_set *calls, const struct features *features,
                           int n_types, int *pieces, int *labels)
{
    size_t n_pieces = 0;
    size_t dimensions = features->dimensions;
    float *points = NEW_ARRAY(float, calls->n *dimensions);
    size_t *members = NEW_ARRAY(size_t, calls->n);
    int *groups = NEW_ARRAY(int, calls->n);
    for (int label = 1; label <= n_types; label++) {
        size_t n = 0;
        for (size_t i = 0; i < calls->n; i++)
            if (calls->calls[i]->match.label == label) {
                memcpy(points + n * dimensions, features_vector(features, i),
                       dimensions * sizeof *points);
                members[n++] = i;
            }
        size_t k = size_min(MAX_PIECES, (n + CALLS_PER_PIECE - 1) / CALLS_PER_PIECE);
        if (k)
            kmeans(points, n, dimensions, k, groups);
        for (size_t group = 0; group < k; group++) {
            bool has_calls = false;
            for (size_t i = 0; i < n; i++)
                if ((size_t)groups[i] == group) {
                    pieces[members[i]] = (int)n_pieces;
                    has_calls = true;
                }
            labels[n_pieces] = label;
            n_pieces += has_calls;
        }
    }
    free(groups);
    free(members);
    free(points);
    return n_pieces;
}

static float similarity_to(const struct features *prototypes, size_t index,
                           const struct features *features, size_t call)
{
    struct features one = *prototypes;
    one.n = 1;
    one.vectors = features_vector(prototypes, index);
    one.traits = prototypes->traits + index;
    float similarity;
    features_nearest(&one, features_vector(features, call), features->traits[call], &similarity);
    return similarity;
}

/* Away from the call, for a negative rate. */
static void move_towards(struct features *prototypes, size_t index, const float *vector, float rate)
{
    float *prototype = features_vector(prototypes, index);
    for (size_t i = 0; i < prototypes->dimensions; i++)
        prototype[i] = positive_part(prototype[i] + rate * (vector[i] - prototype[i]));
    vector_normalise(prototype, prototypes->dimensions);
}

/* A call that is not clearly nearer to its own type pulls the nearest prototype of that, and pushes
 * the nearest of any other. */
static void refine(struct features *prototypes, const int *labels, const struct training_set *calls,
                   const struct features *features)
{
    struct random random = {0};
    size_t n_updates = N_PASSES * calls->n;

    for (size_t update = 0; update < n_updates; update++) {
        size_t call = random_index(&random, calls->n);
        size_t nearest[2] = {0}; /* of other types, and of its own */
        float similarities[2] = {-1, -1};
        for (size_t index = 0; index < prototypes->n; index++) {
            bool is_own = labels[index] == calls->calls[call]->match.label;
            float similarity = similarity_to(prototypes, index, features, call);
            if (similarity > similarities[is_own]) {
                similarities[is_own] = similarity;
                nearest[is_own] = index;
            }
        }
        if (similarities[true] > similarities[false] + margin)
            continue;
        float rate = first_rate * (1 - (float)update / (float)n_updates);
        move_towards(prototypes, nearest[true], features_vector(features, call), rate);
        move_towards(prototypes, nearest[false], features_vector(features, call), -rate);
    }
}

static void describe_calls(struct dictionary *dictionary, const struct training_set *calls,
                           const struct features *features, int n_types)
{
    float *similarities = NEW_ARRAY(float, calls->n);
    dictionary->entries = NEW_ARRAY(struct entry, (size_t)n_types);
    dictionary->n_entries = (size_t)n_types;
    for (int label = 1; label <= n_types; label++)
        dictionary->entries[label - 1].label = label;
    for (size_t i = 0; i < calls->n; i++) {
        dictionary->entries[calls->calls[i]->match.label - 1].n_calls++;
        features_nearest(&dictionary->prototypes, features_vector(features, i), features->traits[i],
                         &similarities[i]);
    }
    dictionary->outlier_similarity =
        smaller(vector_quantile(similarities, calls->n, outlier_share), max_outlier_similarity);
    free(similarities);
}

struct dictionary *dictionary_teach(const struct training_set *calls, int n_types,
                                    enum shaping shaping)
{
    struct features features = training_set_features(calls, shaping);
    int *pieces = NEW_ARRAY(int, calls->n);
    int *labels = NEW_ARRAY(int, calls->n + 1);
    struct features means =
        features_create(shaping, divide_types(calls, &features, n_types, pieces, labels));
    features_average(&features, pieces, &means);
    refine(&means, labels, calls, &features);

    struct dictionary *dictionary = dictionary_create(shaping, means.n);
    for (size_t piece = 0; piece < means.n; piece++)
        dictionary_set_prototype(dictionary, piece, &means, piece, labels[piece]);
    dictionary_apply_levels(dictionary);
    dictionary->version = 1;
    dictionary->grid_version = calls->calls[0]->patch.grid_version;
    dictionary->next_label = n_types + 1;
    dictionary->n_distinct_calls = calls->n;
    describe_calls(dictionary, calls, &features, n_types);
    features_free(&means);
    free(labels);
    free(pieces);
    features_free(&features);
    return dictionary;
}

double teaching_validate(const struct training_set *calls, int n_types, enum shaping shaping,
                         size_t n_folds)
{
    double n_right = 0;
    struct training_set rest = {.calls = NEW_ARRAY(struct training_call *, calls->n)};
    for (size_t fold = 0; fold < n_folds; fold++) {
        rest.n = 0;
        for (size_t i = 0; i < calls->n; i++)
            if (n_folds * i / calls->n != fold)
                rest.calls[rest.n++] = calls->calls[i];
        struct dictionary *dictionary = dictionary_teach(&rest, n_types, shaping);
        for (size_t i = 0; i < calls->n; i++)
            n_right += n_folds * i / calls->n == fold &&
                       dictionary_label(dictionary, &calls->calls[i]->patch).label ==
                           calls->calls[i]->match.label;
        dictionary_release(dictionary);
    }
    free(rest.calls);
    return n_right / (double)calls->n;
}
