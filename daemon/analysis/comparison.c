#include "daemon/analysis/comparison.h"

#include "core/dictionary/call_tsne.h"
#include "core/dictionary/inliers.h"
#include "daemon/analysis/annotation_match.h"
#include "daemon/engine/calls_file.h"
#include "daemon/store/dictionaries.h"
#include "daemon/store/progress.h"
#include "daemon/store/training_sets.h"
#include "daemon/system/files.h"

#include <inttypes.h>
#include <stdlib.h>

/* What Wang et al. take for DBA mice. */
static const double papers_tau = 0.8;

struct comparison {
    const struct comparison_plan *plan;
    struct dictionary_identity identity;
    struct training_set training_set;
    struct features plain;  /* on which every method's centroids are measured */
    struct inliers inliers; /* of those, which are all that any method clusters */
    struct run_calls run;
    struct annotation_match matched;
    size_t size;
};

static const struct contender {
    const char *title;
    enum method method;
    bool is_plain, finds_size;
} contenders[] = {
    {"squeakd", METHOD_LASSO, false, true},
    {"squeakd, size given", METHOD_LASSO, false, false},
    {"SSC by LASSO, as published", METHOD_LASSO, true, false},
    {"SSC by matching pursuit", METHOD_PURSUIT, true, false},
    {"spectral, on cosine", METHOD_COSINE_SPECTRAL, true, false},
    {"k-means", METHOD_KMEANS, true, false},
};

static bool read_training_set(struct comparison *comparison, const char *folder, const char *wanted,
                              struct error *error)
{
    struct database *database = database_open_to_read(folder, error);
    if (!database || !stored_check_finished(database, folder, error)) {
        database_close(database);
        return false;
    }
    size_t count;
    size_t n_found = 0;
    struct dictionary_identity *identities = stored_identities(database, &count);
    for (size_t i = 0; i < count; i++)
        if (identity_is_named(&identities[i], wanted ? wanted : "")) {
            comparison->identity = identities[i];
            n_found++;
        }
    free(identities);
    if (n_found == 1)
        stored_even_calls(database, stored_newest_pool(database, comparison->identity.id),
                          (size_t)comparison->plan->settings->sample_calls,
                          &comparison->training_set);
    return database_finish(database, error) &&
           (n_found == 1 ||
            error_set(error, "%s has %zu such dictionaries; name one with --dictionary", folder,
                      n_found)) &&
           (comparison->training_set.n > 1 ||
            error_set(error, "%s has too few calls to compare on", folder));
}

static int by_id(const void *id, const void *call)
{
    uint64_t left = *(const uint64_t *)id;
    uint64_t right = (*(struct training_call *const *)call)->id;
    return (left > right) - (left < right);
}

static double score_types(const struct comparison *comparison, const int *types)
{
    const struct annotations *calls = &comparison->run.calls;
    struct training_call **sampled = comparison->training_set.calls;
    int *run_types = NEW_ARRAY(int, calls->n);
    for (size_t i = 0; i < calls->n; i++) {
        struct training_call **found =
            bsearch(&calls->items[i].call, sampled, comparison->training_set.n,
                    sizeof(struct training_call *), by_id);
        run_types[i] = found ? types[found - sampled] : -1;
    }
    double measure = annotation_match_v_measure(&comparison->matched, run_types);
    free(run_types);
    return measure;
}

/* Calls whose type is negative are left out. */
static double plain_centroid_distance(const struct comparison *comparison, const int *types,
                                      size_t n_types)
{
    struct features centroids = features_create(comparison->plain.shaping, n_types);
    features_average(&comparison->plain, types, &centroids);
    double distance = centroid_distance(&centroids);
    features_free(&centroids);
    return distance;
}

#define TSNE_HEADER "call,x,y,cluster\n"

/* Only a table from an earlier comparison is overwritten, and not one that has gained a column. */
static bool check_tsne_path(const char *path, struct error *error)
{
    char header[sizeof TSNE_HEADER] = "";
    FILE *file = file_size(path) ? fopen(path, "re") : NULL;
    bool is_free = !file_size(path) ||
                   (file && fgets(header, sizeof header, file) && strcmp(header, TSNE_HEADER) == 0);
    if (file)
        fclose(file);
    return is_free ||
           error_set(error, "%s is there already, and is not from --tsne; choose another", path);
}

static struct learning learning_of(const struct comparison *comparison,
                                   const struct dictionary_config *settings)
{
    return config_learning(settings, preset_detectors[comparison->identity.preset].kind);
}

struct tsne_table {
    FILE *file;
    const struct training_set *training_set;
    const int *types;
};

static void write_point(void *user, size_t call, const place position)
{
    const struct tsne_table *table = user;
    fprintf(table->file, "%" PRIu64 ",%.2f,%.2f,%d\n", table->training_set->calls[call]->id,
            position[0], position[1], table->types[call] + 1);
}

/* Of a clustering with the configured settings. */
static bool write_tsne(const struct comparison *comparison, struct error *error)
{
    struct output output;
    const char *path = comparison->plan->tsne_path;
    if (!check_tsne_path(path, error) || !output_open(&output, path, error))
        return false;
    struct learning learning = learning_of(comparison, comparison->plan->settings);
    struct features features = training_set_features(&comparison->training_set, learning.shaping);
    struct clustering clustering = cluster_calls(&features, &learning.clustering, NULL);
    struct features centroids;
    int *types = clustering_types(&clustering, &features, &centroids);
    fputs(TSNE_HEADER, output.file);
    call_tsne_lay_out(&features, &learning.clustering, write_point,
                      &(struct tsne_table){output.file, &comparison->training_set, types});
    free(types);
    features_free(&centroids);
    clustering_free(&clustering);
    features_free(&features);
    return output_close(&output, true, error);
}

/* Clusters the inliers. Returns each call's type, or -1 for an outlier, and fills in the centroids.
 * The caller frees both. */
static int *cluster_inliers(const struct comparison *comparison, struct learning learning,
                            struct features *centroids)
{
    const struct inliers *inliers = &comparison->inliers;
    struct training_set chosen = {NEW_ARRAY(struct training_call *, inliers->n), inliers->n,
                                  inliers->n};
    for (size_t node = 0; node < inliers->n; node++)
        chosen.calls[node] = comparison->training_set.calls[inliers->calls[node]];
    struct features features = training_set_features(&chosen, learning.shaping);
    learning.clustering.tau = TAU_OF_NO_OUTLIERS;
    struct clustering clustering = cluster_calls(&features, &learning.clustering, NULL);
    int *node_types = clustering_types(&clustering, &features, centroids);
    int *types = NEW_ARRAY(int, comparison->training_set.n);
    for (size_t call = 0; call < comparison->training_set.n; call++)
        types[call] = inliers->nodes[call] < 0 ? -1 : node_types[inliers->nodes[call]];
    free(node_types);
    clustering_free(&clustering);
    features_free(&features);
    free(chosen.calls);
    return types;
}

/* Gives each outlier the type of the most similar centroid, and returns how many there were. */
static size_t bring_in_outliers(const struct training_set *training_set,
                                const struct features *centroids, int *types)
{
    float *vector = NEW_ARRAY(float, centroids->dimensions);
    size_t n_outliers = 0;
    for (size_t call = 0; call < training_set->n; call++) {
        if (types[call] >= 0)
            continue;
        struct traits traits =
            shape_patch(centroids->shaping, &training_set->calls[call]->patch, vector);
        types[call] = (int)features_nearest(centroids, vector, traits, &(float){0});
        n_outliers++;
    }
    free(vector);
    return n_outliers;
}

static void try_contender(struct comparison *comparison, const struct contender *contender)
{
    struct dictionary_config settings = *comparison->plan->settings;
    settings.method = (int)contender->method;
    settings.plain_patches = contender->is_plain;
    settings.size = contender->finds_size ? 0 : (int)comparison->size;

    double began_s = clock_steady_s(system_clock);
    struct features centroids;
    int *types = cluster_inliers(comparison, learning_of(comparison, &settings), &centroids);
    struct method_result result = {.title = contender->title,
                                   .n_types = centroids.n,
                                   .taken_s = clock_steady_s(system_clock) - began_s};
    result.inlier_distance = plain_centroid_distance(comparison, types, centroids.n);
    size_t n_outliers = bring_in_outliers(&comparison->training_set, &centroids, types);
    result.outlier_share = (double)n_outliers / (double)comparison->training_set.n;
    result.overall_distance = plain_centroid_distance(comparison, types, centroids.n);
    result.v_measure = score_types(comparison, types);
    comparison->plan->show((size_t)(contender - contenders), &result);
    if (!comparison->size)
        comparison->size = centroids.n;
    free(types);
    features_free(&centroids);
}

static void find_inliers(struct comparison *comparison)
{
    struct dictionary_config settings = *comparison->plan->settings;
    settings.plain_patches = true;
    double tau = settings.tau;
    comparison->plain = training_set_features(&comparison->training_set,
                                              learning_of(comparison, &settings).shaping);
    struct gram gram = features_gram(&comparison->plain);
    comparison->inliers = inliers_find(&comparison->plain, &gram, tau > 0 ? tau : papers_tau);
    gram_free(&gram);
}

static bool run_comparison(struct comparison *comparison, struct error *error)
{
    const struct comparison_plan *plan = comparison->plan;
    const char *folder = plan->folder;
    if (!read_training_set(comparison, folder, plan->dictionary, error))
        return false;
    if ((folder_has(folder, CALLS_FILE) || folder_has(folder, OUTDATED_CALLS_FILE)) &&
        !(run_calls_read(folder, &comparison->run, error) &&
          annotation_match_gather(&comparison->run, plan->tables, plan->n_tables,
                                  &comparison->matched, error)))
        return false;
    size_t n_annotated = comparison->matched.types.n;
    comparison->size = comparison->plan->settings->size ? (size_t)comparison->plan->settings->size
                       : n_annotated > 1 && n_annotated <= MAX_TYPES ? n_annotated
                                                                     : 0;
    find_inliers(comparison);
    for (size_t i = 0; i < COUNT_OF(contenders); i++)
        try_contender(comparison, &contenders[i]);
    return !plan->tsne_path || write_tsne(comparison, error);
}

bool comparison_run(const struct comparison_plan *plan, struct error *error)
{
    struct comparison comparison = {.plan = plan};
    bool is_well = run_comparison(&comparison, error);
    annotation_match_free(&comparison.matched);
    run_calls_free(&comparison.run);
    inliers_free(&comparison.inliers);
    features_free(&comparison.plain);
    training_set_free(&comparison.training_set);
    return is_well;
}
