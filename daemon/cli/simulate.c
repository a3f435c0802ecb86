#include "daemon/analysis/inputs.h"
#include "daemon/analysis/simulated_recording.h"
#include "daemon/cli/command.h"
#include "daemon/system/files.h"

#include <stdlib.h>

static enum exit_status simulate(const struct invocation *invocation)
{
    if (invocation->n_arguments != 1)
        return wrong_call(invocation, "name one WAV file to write");
    const char *path = invocation->arguments[0];
    double seconds = 60, seed = 1, rate_hz = 250000, cages = 1;
    struct error error;
    struct config *config =
        option_number(invocation, "seconds", 0.001, 1e6, &seconds, &error) &&
                option_number(invocation, "seed", 0, 1e15, &seed, &error) &&
                option_number(invocation, "cages", 1, MAX_CHANNELS, &cages, &error) &&
                option_number(invocation, "rate", 8000, 1e6, &rate_hz, &error)
            ? config_load(&invocation->config, CONFIG_IF_GIVEN, &error)
            : NULL;
    if (!config)
        return misconfigured(&error);
    struct simulation simulation = config->simulator.simulation;
    simulation.cages = (int)cages;
    simulation.seed = (uint64_t)seed;
    config_destroy(config);

    char *labels_path = path_beside(path, ".labels.csv");

    enum exit_status status = EXIT_OK;
    if (file_exists(path) || file_exists(labels_path))
        status =
            wrong_call(invocation, "%s exists already", file_exists(path) ? path : labels_path);
    else if (!simulated_recording_write(path, labels_path, &simulation, (uint32_t)lround(rate_hz),
                                        (uint64_t)(seconds * rate_hz), &error))
        status = failed(&error);
    free(labels_path);
    return status;
}

const struct command simulate_command = {
    .name = "simulate",
    .arguments = "NAME.wav",
    .summary = "Write a simulated mouse recording, and its true calls as NAME.labels.csv",
    .details = "The settings of [simulator] apply.",
    .options = {{"seconds", "N", "its length (60)"},
                {"seed", "N", "(1)"},
                {"cages", "N",
                 "a rack of so many that hear each other, with a channel for each (1)"},
                {"rate", "HZ", "(250000)"}},
    .run = simulate};
