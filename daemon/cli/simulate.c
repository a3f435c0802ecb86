/* Writes a simulated recording and its true calls. */
#include "core/memory.h"
#include "core/numbers.h"
#include "daemon/analysis/inputs.h"
#include "daemon/audio/sound_file.h"
#include "daemon/cli/load.h"
#include "daemon/system/files.h"

#include <stdlib.h>

enum {
    BLOCK_FRAMES = 16384,
};

struct true_calls {
    FILE *file;
    double rate_hz;
};

static void write_true_call(void *user, const struct true_call *call)
{
    const struct true_calls *true_calls = user;
    fprintf(true_calls->file, "%.6f,%.6f,%s\n", (double)call->onset_frame / true_calls->rate_hz,
            (double)call->offset_frame / true_calls->rate_hz, true_call_name(call));
}

static bool render(const char *path, const struct simulation *simulation,
                   struct true_calls *true_calls, uint64_t n_frames, struct error *error)
{
    SF_INFO info = {.samplerate = (int)true_calls->rate_hz,
                    .channels = 1,
                    .format = SF_FORMAT_PCM_16 |
                              (n_frames < 2000000000 ? SF_FORMAT_WAV : SF_FORMAT_RF64)};
    SNDFILE *file = sound_file_open_handle(path, SFM_WRITE, &info, error);
    if (!file)
        return false;
    struct simulator *simulator =
        simulator_create(simulation, (uint32_t)true_calls->rate_hz, write_true_call, true_calls);
    fputs("onset_s,offset_s,label\n", true_calls->file);
    bool is_written = true;
    for (size_t count; n_frames && is_written; n_frames -= count) {
        float block[BLOCK_FRAMES];
        count = size_min(n_frames, BLOCK_FRAMES);
        simulator_render(simulator, block, count);
        is_written = sound_file_write(file, block, count, error);
    }
    simulator_destroy(simulator);
    sf_close(file);
    return is_written;
}

static enum exit_status simulate(const struct invocation *invocation)
{
    if (invocation->n_arguments != 1)
        return wrong_call(invocation, "name one WAV file to write");
    const char *path = invocation->arguments[0];
    double seconds = 60, seed = 1, rate_hz = 250000;
    struct error error;
    struct config *config = option_number(invocation, "seconds", 0.001, 1e6, &seconds, &error) &&
                                    option_number(invocation, "seed", 0, 1e15, &seed, &error) &&
                                    option_number(invocation, "rate", 8000, 1e6, &rate_hz, &error)
                                ? load_config(invocation, CONFIG_IF_GIVEN, &error)
                                : NULL;
    if (!config)
        return misconfigured(&error);
    struct simulation simulation = config->simulator.simulation;
    simulation.seed = (uint64_t)seed;
    config_destroy(config);

    char *labels_path = path_beside(path, ".labels.csv");
    struct output labels;
    enum exit_status status = EXIT_OK;
    if (file_exists(path) || file_exists(labels_path))
        status =
            wrong_call(invocation, "%s exists already", file_exists(path) ? path : labels_path);
    else if (!output_open(&labels, labels_path, &error) ||
             !output_close(&labels,
                           render(path, &simulation,
                                  &(struct true_calls){labels.file, round(rate_hz)},
                                  (uint64_t)(seconds * rate_hz), &error),
                           &error))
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
                {"rate", "HZ", "(250000)"}},
    .run = simulate};
