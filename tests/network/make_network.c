/* Fits a network, and prints its weights as core/detect/built_in_weights.inc has them.
 *
 * Usage: make-network fit|refine BATCHES [--only-bouts] [--late-ms ONSET OFFSET] FOLDER...
 *        make-network model
 *
 * `fit` starts from nothing. `refine` reads such weights, and goes on more gently and with more of
 * the strong echo that is otherwise too rare to be learned well. `model` reads them, and prints a
 * model file that detects as they would if they were built in. The options describe the annotations
 * of the next folder; see struct source_quirks. */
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

static bool read_weights(struct network *network, struct error *error)
{
    size_t n = 0;
    for (char number[32]; n < N_WEIGHTS && scanf(" %31[^,],", number) == 1; n++)
        network->weights[n] = strtof(number, NULL);
    return n == N_WEIGHTS || error_set(error, "the input has %zu weights of %d", n, N_WEIGHTS);
}

static void fit_and_print(struct network *network, bool refines, const struct source *sources,
                          size_t n_sources, size_t n_batches)
{
    struct scenes *scenes = scenes_create(sources, n_sources, refines ? 3 : 2, refines);
    network_fit(network, &(struct fitting_plan){.n_batches = n_batches,
                                                .batch_examples = 6,
                                                .peak_rate = refines ? 0.0006F : 0.004F,
                                                .weight_decay = 0.03F,
                                                .draw = scenes_draw,
                                                .user = scenes});
    for (size_t i = 1; i <= N_WEIGHTS; i++)
        printf("%.4fF,%s", network->weights[i - 1],
               i % WEIGHTS_PER_LINE && i < N_WEIGHTS ? "" : "\n");
    scenes_destroy(scenes);
}

static bool fit(struct network *network, int n_arguments, char **arguments, struct error *error)
{
    bool refines = strcmp(arguments[1], "refine") == 0;
    network_randomise(network, &(struct random){1});
    struct source *sources = NEW_ARRAY(struct source, (size_t)n_arguments);
    size_t n_sources = 0;
    bool is_well = (refines ? read_weights(network, error) : strcmp(arguments[1], "fit") == 0) &&
                   read_sources(arguments + 3, sources, &n_sources, error);
    if (is_well)
        fit_and_print(network, refines, sources, n_sources, strtoul(arguments[2], NULL, 10));
    for (size_t i = 0; i < n_sources; i++)
        source_free(&sources[i]);
    free(sources);
    return is_well;
}

static bool print_as_model(struct model *model, struct error *error)
{
    if (!read_weights(&model->network, error))
        return false;
    struct cage_config cage = cage_config_default("");
    cage.preset = PRESET_FINCH;
    cage.detector = preset_detectors[PRESET_FINCH];
    model->kind = MODEL_NETWORK;
    model->decoding = built_in_decoding(&cage.detector);
    char *text = model_file_write(model, &cage, NULL);
    puts(text);
    free(text);
    return true;
}

int main(int n_arguments, char **arguments)
{
    openblas_set_num_threads(1);
    struct model *model = NEW(struct model);
    struct error error = {"usage: see tests/network/make_network.c"};
    bool is_well = n_arguments == 2 && strcmp(arguments[1], "model") == 0
                       ? print_as_model(model, &error)
                       : n_arguments > 3 && fit(&model->network, n_arguments, arguments, &error);
    if (!is_well)
        fprintf(stderr, "make-network: %s\n", error.message);
    free(model);
    return !is_well;
}
