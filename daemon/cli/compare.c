/* Runs the paper's methods and baselines on the calls of a store. */
#include "core/dictionary/call_tsne.h"
#include "daemon/analysis/annotation_match.h"
#include "daemon/analysis/results.h"
#include "daemon/cli/load.h"
#include "daemon/store/dictionaries.h"
#include "daemon/store/open.h"
#include "daemon/system/clock.h"
#include "daemon/system/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct comparison {
    const struct dictionary_config *settings;
    struct dictionary_identity identity;
    struct training_set training_set;
    struct features plain; /* on which every method's centroids are measured */
    struct run_calls run;
    struct annotation_match matched;
    size_t size;
    const char *map_path; /* may be NULL */
};

static const struct contender {
    const char *title;
    enum method method;
    bool is_plain, finds_size;
    double tau; /* 0 for as configured */
} contenders[] = {
    {"squeakd", METHOD_LASSO, false, true, 0},
    {"squeakd, size given", METHOD_LASSO, false, false, 0},
    {"SSC by LASSO, as published", METHOD_LASSO, true, false, 0.8},
    {"SSC by matching pursuit", METHOD_PURSUIT, true, false, 0.8},
    {"spectral, on cosine", METHOD_COSINE_SPECTRAL, true, false, 0.01},
    {"k-means", METHOD_KMEANS, true, false, 0},
};

static bool read_training_set(struct comparison *comparison, const char *folder, const char *wanted,
                              struct error *error)
{
    struct database *database = database_open_to_read(folder, error);
    if (!database)
        return false;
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
        stored_even_training_set(database, comparison->identity.id,
                                 (size_t)comparison->settings->sample_calls,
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

static double plain_centroid_distance(const struct comparison *comparison, const int *types,
                                      size_t n_types)
{
    struct features centroids = features_create(SHAPING_PLAIN, n_types);
    features_average(&comparison->plain, types, &centroids);
    double distance = centroid_distance(&centroids);
    features_free(&centroids);
    return distance;
}

static bool write_map(const struct comparison *comparison, const struct clustering *clustering,
                      const int *types, struct error *error)
{
    struct output output;
    if (!output_open(&output, comparison->map_path, error))
        return false;
    place *places = call_tsne(&clustering->graph);
    fputs("call,x,y,cluster\n", output.file);
    for (size_t node = 0; node < clustering->graph.n; node++) {
        size_t call = clustering->node_calls[node];
        fprintf(output.file, "%" PRIu64 ",%.2f,%.2f,%d\n", comparison->training_set.calls[call]->id,
                places[node][0], places[node][1], types[call] + 1);
    }
    free(places);
    return output_close(&output, true, error);
}

static void print_cell(double value)
{
    if (isnan(value))
        printf("%*s", 12, "-");
    else
        printf("%12.3f", value);
}

static bool try_contender(struct comparison *comparison, const struct contender *contender,
                          struct error *error)
{
    struct dictionary_config settings = *comparison->settings;
    settings.method = (int)contender->method;
    settings.plain_patches = contender->is_plain;
    settings.size = contender->finds_size ? 0 : (int)comparison->size;
    settings.tau = settings.tau > 0 ? settings.tau : contender->tau;
    struct learning learning =
        config_learning(&settings, preset_detectors[comparison->identity.preset].kind);

    double began_s = clock_steady_s(system_clock);
    struct features features = training_set_features(&comparison->training_set, learning.shaping);
    struct clustering clustering = cluster_calls(&features, &learning.clustering, NULL);
    struct features centroids;
    int *types = clustering_types(&clustering, &features, &centroids);
    double taken_s = clock_steady_s(system_clock) - began_s;
    size_t n_outliers = 0;
    for (size_t i = 0; i < features.n; i++)
        n_outliers += clustering.pieces[i] < 0;

    printf("%-28s%6zu%12.1f", contender->title, clustering.n_types,
           100 * (double)n_outliers / (double)features.n);
    print_cell(plain_centroid_distance(comparison, types, clustering.n_types));
    print_cell(score_types(comparison, types));
    printf("%10.1f\n", taken_s);
    fflush(stdout);
    if (!comparison->size)
        comparison->size = clustering.n_types;
    bool is_well = !contender->finds_size || !comparison->map_path ||
                   write_map(comparison, &clustering, types, error);
    free(types);
    features_free(&centroids);
    clustering_free(&clustering);
    features_free(&features);
    return is_well;
}

static bool run_comparison(struct comparison *comparison, const struct invocation *invocation,
                           struct error *error)
{
    const char *folder = invocation->arguments[0];
    if (!read_training_set(comparison, folder, option_text(invocation, "dictionary"), error))
        return false;
    if (results_has(folder, CALLS_FILE) &&
        !(run_calls_read(folder, &comparison->run, error) &&
          annotation_match_gather(&comparison->run, invocation->arguments + 1,
                                  invocation->n_arguments - 1, &comparison->matched, error)))
        return false;
    size_t n_annotated = comparison->matched.types.n;
    comparison->size = comparison->settings->size ? (size_t)comparison->settings->size
                       : n_annotated > 1 && n_annotated <= MAX_TYPES ? n_annotated
                                                                     : 0;
    comparison->plain = training_set_features(&comparison->training_set, SHAPING_PLAIN);
    printf("%-28s%6s%12s%12s%12s%10s\n", "method", "types", "outliers %", "distance", "V-measure",
           "seconds");
    bool is_well = true;
    for (size_t i = 0; is_well && i < COUNT_OF(contenders); i++)
        is_well = try_contender(comparison, &contenders[i], error);
    return is_well;
}

static enum exit_status compare(const struct invocation *invocation)
{
    if (!invocation->n_arguments)
        return wrong_call(invocation, "name a state folder, or the output of analyze");
    struct error error;
    struct config *config = load_config(invocation, CONFIG_IF_GIVEN, &error);
    if (!config)
        return misconfigured(&error);
    struct comparison comparison = {.settings = &config->dictionary,
                                    .map_path = option_text(invocation, "tsne")};
    bool is_well = run_comparison(&comparison, invocation, &error);
    annotation_match_free(&comparison.matched);
    run_calls_free(&comparison.run);
    features_free(&comparison.plain);
    training_set_free(&comparison.training_set);
    config_destroy(config);
    return is_well ? EXIT_OK : failed(&error);
}

const struct command compare_command = {
    .name = "compare",
    .arguments = "DIR [ANNOTATIONS...]",
    .summary = "Compare clustering methods on your calls",
    .details =
        "DIR is a state folder or the output of analyze. Methods that need a size get "
        "dictionary.size,\n"
        "or else the number of annotated types, or else as many as squeakd finds. \"distance\" is the\n"
        "harmonic mean of the cosine distances between centroids of plain patches; larger is better.",
    .options = {{"dictionary", "NAME", "whose calls, if there are several"},
                {"tsne", "FILE.csv",
                 "also write a t-SNE of the calls from their subspace similarity"}},
    .run = compare};
