#include "core/dictionary/cluster.h"
#include "core/map/map.h"
#include "core/numbers.h"
#include "daemon/app/config_files.h"
#include "python/native/native.h"

#include <stdlib.h>

/* The table of settings checks them, and has the defaults. */
static struct config *configure(const char *const *settings, struct error *error)
{
    struct config_sources sources = {.assignments = (const char **)settings};
    while (settings[sources.n_assignments])
        sources.n_assignments++;
    return config_load(&sources, CONFIG_IF_GIVEN, error);
}

/* A mean says nothing of a subspace, so an outlier takes the type of the inlier most like it. */
static int nearest_type(const struct features *features, const int *types, size_t index)
{
    float best = -1;
    int type = 0;
    for (size_t other = 0; other < features->n; other++) {
        float similarity = fabsf(features_similarity(
            features, other, features_vector(features, index), &features->traits[index]));
        if (types[other] >= 0 && similarity > best) {
            best = similarity;
            type = types[other];
        }
    }
    return type;
}

bool native_learn(const float *vectors, size_t n, size_t n_features, const char *const *settings,
                  int32_t *labels, bool *is_outlier, struct error *error)
{
    struct config *config = configure(settings, error);
    if (!config)
        return false;
    struct learning learning = config_learning(&config->dictionary, CALL_WHISTLE);
    config_destroy(config);
    struct features features = {SHAPING_PLAIN, n, n_features,
                                memory_copy(vectors, n * n_features, sizeof *vectors),
                                NEW_ARRAY(struct traits, n)};
    for (size_t i = 0; i < n; i++)
        vector_normalise(features_vector(&features, i), n_features);
    struct clustering clustering = cluster_calls(&features, &learning.clustering, NULL);
    for (size_t i = 0; i < n; i++) {
        is_outlier[i] = clustering.types[i] < 0;
        labels[i] = 1 + (is_outlier[i] ? nearest_type(&features, clustering.types, i)
                                       : clustering.types[i]);
    }
    clustering_free(&clustering);
    features_free(&features);
    return true;
}

struct map *native_map_create(size_t n_features, const char *const *settings, struct error *error)
{
    struct config *config = configure(settings, error);
    struct map *map =
        config
            ? map_create(&(struct map_settings){.window_slices = (size_t)config->map.window_slices,
                                                .perplexity = config->map.perplexity,
                                                .dimensions = config->map.dimensions,
                                                .has_plain_features = true,
                                                .n_given_features = n_features})
            : NULL;
    config_destroy(config);
    return map;
}

size_t native_map_step(struct map *map, const float *vectors, size_t n, float (*places)[3])
{
    map_step_vectors(map, vectors, n);
    struct map_view view = map_view(map);
    for (size_t i = 0; i < view.n; i++)
        for (int axis = 0; axis < 3; axis++)
            places[i][axis] = view.places[i][axis];
    return view.n;
}

void native_map_destroy(struct map *map)
{
    map_destroy(map);
}
