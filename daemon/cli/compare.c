#include "daemon/analysis/comparison.h"
#include "daemon/app/store_config.h"
#include "daemon/cli/command.h"

#include <stdio.h>

static void print_cell(double value)
{
    if (isnan(value))
        printf("%*s", 12, "-");
    else
        printf("%12.3f", value);
}

static void print_result(size_t number, const struct method_result *result)
{
    if (!number)
        printf("%-28s%6s%12s%12s%12s%12s%10s\n", "method", "types", "outliers %", "distance",
               "all calls", "V-measure", "seconds");
    printf("%-28s%6zu%12.1f", result->title, result->n_types, 100 * result->outlier_share);
    print_cell(result->inlier_distance);
    print_cell(result->overall_distance);
    print_cell(result->v_measure);
    printf("%10.1f\n", result->taken_s);
    fflush(stdout);
}

static enum exit_status compare(const struct invocation *invocation)
{
    if (!invocation->n_arguments)
        return wrong_call(invocation, "name a state folder, or the output of analyze");
    struct error error;
    struct config *config = config_load_for_store(&invocation->config, CONFIG_IF_GIVEN,
                                                  invocation->arguments[0], &error);
    if (!config)
        return misconfigured(&error);
    struct comparison_plan plan = {.settings = &config->dictionary,
                                   .folder = invocation->arguments[0],
                                   .dictionary = option_text(invocation, "dictionary"),
                                   .tsne_path = option_text(invocation, "tsne"),
                                   .tables = invocation->arguments + 1,
                                   .n_tables = invocation->n_arguments - 1,
                                   .show = print_result};
    bool is_well = comparison_run(&plan, &error);
    config_destroy(config);
    return is_well ? EXIT_OK : failed(&error);
}

const struct command compare_command = {
    .name = "compare",
    .arguments = "DIR [ANNOTATIONS...]",
    .summary = "Compare clustering methods on your calls",
    .details =
        "DIR is a state folder or the output of analyze, and its settings hold. All methods\n"
        "cluster the same calls: the inliers among plain patches, at dictionary.tau or else 0.8.\n"
        "Those that need a size get dictionary.size, or else the number of annotated types, or\n"
        "else as many as squeakd finds. \"distance\" is the harmonic mean of the cosine distances\n"
        "between centroids of plain patches; larger is better. \"all calls\" is the same once\n"
        "the outliers have joined their nearest types.",
    .options = {{"dictionary", "NAME", "whose calls, if there are several"},
                {"tsne", "FILE.csv",
                 "also write a t-SNE of the calls as the settings cluster them"}},
    .run = compare};
