/* Fits a network from nothing, and prints its weights as core/detect/built_in_weights.inc has them.
 *
 * Usage: make-network BATCHES [--only-bouts] [--late-ms ONSET OFFSET] FOLDER...
 * The options describe the annotations of the next folder; see struct source_quirks.
 *
 * With the one argument --as-model, it reads such weights and prints a model file that detects as
 * they would if they were built in. */
#include "core/detect/fitting.h"
#include "core/memory.h"
#include "proto/model_file.h"
#include "tests/network/scenes.h"

#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WEIGHTS_PER_LINE = 10,
};

static bool read_sources(char **arguments, struct source *sources, size_t *n, struct error *error)
{
    struct source_quirks quirks = {0};
    bool has_calls = false;
    bool has_pauses = false;
    for (; *arguments; arguments++) {
        if (strcmp(*arguments, "--only-bouts") == 0) {
            quirks.has_only_bouts = true;
        } else if (strcmp(*arguments, "--late-ms") == 0 && arguments[1] && arguments[2]) {
            quirks.late.onset_s = strtod(*++arguments, NULL) / 1e3;
            quirks.late.offset_s = strtod(*++arguments, NULL) / 1e3;
        } else {
            struct source *source = &sources[(*n)++];
            if (!source_read(source, *arguments, quirks, error))
                return false;
            has_calls |= source->n_calls > 0;
            has_pauses |= source->has_pauses;
            quirks = (struct source_quirks){0};
        }
    }
    return (has_calls && has_pauses) || error_set(error, "the folders need both calls and pauses");
}

static void fit_and_print(const struct source *sources, size_t n_sources, size_t n_batches)
{
    struct network *network = NEW(struct network);
    network_randomise(network, &(struct random){1});
    struct scenes *scenes = scenes_create(sources, n_sources, 2);
    network_fit(network, &(struct fitting_plan){.n_batches = n_batches,
                                                .batch_examples = 6,
                                                .peak_rate = 0.004F,
                                                .weight_decay = 0.03F,
                                                .draw = scenes_draw,
                                                .user = scenes});
    for (size_t i = 1; i <= N_WEIGHTS; i++)
        printf("%.4fF,%s", network->weights[i - 1],
               i % WEIGHTS_PER_LINE && i < N_WEIGHTS ? "" : "\n");
    scenes_destroy(scenes);
    free(network);
}

static bool print_as_model(void)
{
    struct cage_config cage = cage_config_default("");
    cage.preset = PRESET_FINCH;
    cage.detector = preset_detectors[PRESET_FINCH];
    struct model *model = NEW(struct model);
    model->kind = MODEL_NETWORK;
    model->decoding = built_in_decoding(&cage.detector);
    size_t n = 0;
    for (char number[32]; n < N_WEIGHTS && scanf(" %31[^,],", number) == 1; n++)
        model->network.weights[n] = strtof(number, NULL);
    char *text = model_file_write(model, &cage, NULL);
    puts(text);
    free(text);
    free(model);
    return n == N_WEIGHTS;
}

int main(int n_arguments, char **arguments)
{
    if (n_arguments == 2 && strcmp(arguments[1], "--as-model") == 0)
        return !print_as_model();
    openblas_set_num_threads(1);
    struct source *sources = NEW_ARRAY(struct source, (size_t)n_arguments);
    size_t n_sources = 0;
    struct error error = {
        "usage: make-network BATCHES [--only-bouts] [--late-ms ONSET OFFSET] FOLDER..."};
    bool is_well = n_arguments > 2 && read_sources(arguments + 2, sources, &n_sources, &error);
    if (is_well)
        fit_and_print(sources, n_sources, strtoul(arguments[1], NULL, 10));
    else
        fprintf(stderr, "make-network: %s\n", error.message);
    for (size_t i = 0; i < n_sources; i++)
        source_free(&sources[i]);
    free(sources);
    return !is_well;
}
