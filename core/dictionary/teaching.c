#include "core/dictionary/teaching.h"

#include "core/dictionary/pieces.h"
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

/* A piece's type is its label, and type 0 has none. */
static struct pieces divide_types(const struct training_set *calls, const struct features *features,
                                  int n_types)
{
    int *labels = NEW_ARRAY(int, calls->n);
    size_t *n_pieces = NEW_ARRAY(size_t, (size_t)n_types + 1);
    for (size_t i = 0; i < calls->n; i++)
        n_pieces[labels[i] = calls->calls[i]->match.label]++;
    for (int label = 1; label <= n_types; label++)
        n_pieces[label] =
            size_min(MAX_PIECES, (n_pieces[label] + CALLS_PER_PIECE - 1) / CALLS_PER_PIECE);
    struct pieces pieces = pieces_cut(features, labels, (size_t)n_types + 1, n_pieces, 1);
    free(n_pieces);
    free(labels);
    return pieces;
}

/* Away from the call, for a negative rate. */
static void move_towards(struct features *prototypes, size_t index, const struct features *features,
                         size_t call, float rate)
{
    const float *vector = features_vector(features, call);
    float *traits = prototypes->traits[index].values;
    for (size_t i = 0; i < MAX_TRAITS; i++)
        traits[i] += rate * (features->traits[call].values[i] - traits[i]);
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
            float similarity = features_similarity(
                prototypes, index, features_vector(features, call), &features->traits[call]);
            if (similarity > similarities[is_own]) {
                similarities[is_own] = similarity;
                nearest[is_own] = index;
            }
        }
        if (similarities[true] > similarities[false] + margin)
            continue;
        float rate = first_rate * (1 - (float)update / (float)n_updates);
        move_towards(prototypes, nearest[true], features, call, rate);
        move_towards(prototypes, nearest[false], features, call, -rate);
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
    struct pieces pieces = divide_types(calls, &features, n_types);
    struct features means = features_create(shaping, pieces.n);
    features_average(&features, pieces.of_calls, &means);
    refine(&means, pieces.types, calls, &features);

    struct dictionary *dictionary = dictionary_create(shaping, means.n);
    for (size_t piece = 0; piece < means.n; piece++)
        dictionary_set_prototype(dictionary, piece, &means, piece, pieces.types[piece]);
    dictionary_apply_levels(dictionary);
    dictionary->version = 1;
    dictionary->grid_version = calls->calls[0]->patch.grid_version;
    dictionary->next_label = n_types + 1;
    dictionary->n_distinct_calls = calls->n;
    describe_calls(dictionary, calls, &features, n_types);
    features_free(&means);
    pieces_free(&pieces);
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
