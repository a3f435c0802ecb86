#include "daemon/analysis/simulated_recording.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sim/rack_simulator.h"
#include "daemon/audio/sound_file.h"
#include "daemon/system/files.h"

#include <stdlib.h>

enum {
    BLOCK_FRAMES = 16384,
    MAX_WAV_SAMPLES = 2000000000, /* a plain WAV file ends at 4 GB */
};

struct true_call_table {
    FILE *file;
    uint32_t rate_hz;
    bool has_channels;
};

static void write_true_call(void *user, int channel, const struct true_call *call)
{
    const struct true_call_table *table = user;
    fprintf(table->file, "%.6f,%.6f,%s", (double)call->onset_frame / table->rate_hz,
            (double)call->offset_frame / table->rate_hz, true_call_name(call));
    if (table->has_channels)
        fprintf(table->file, ",%d", channel);
    fputc('\n', table->file);
}

static bool render(const char *path, const struct simulation *simulation,
                   struct true_call_table *table, uint64_t n_frames, struct error *error)
{
    size_t n_channels = (size_t)simulation->cages;
    SNDFILE *file = sound_file_create(
        path, n_frames * n_channels < MAX_WAV_SAMPLES ? SF_FORMAT_WAV : SF_FORMAT_RF64,
        table->rate_hz, simulation->cages, error);
    if (!file)
        return false;
    struct rack_simulator *simulator =
        rack_simulator_create(simulation, table->rate_hz, write_true_call, table);
    fprintf(table->file, "onset_s,offset_s,label%s\n", table->has_channels ? ",channel" : "");
    float *block = NEW_ARRAY(float, n_channels *BLOCK_FRAMES);
    bool is_written = true;
    for (size_t count; n_frames && is_written; n_frames -= count) {

        count = size_min(n_frames, BLOCK_FRAMES);
        rack_simulator_render(simulator, block, count);
        is_written = sound_file_write(file, block, count * n_channels, error);
    }
    rack_simulator_destroy(simulator);
    free(block);
    sf_close(file);
    return is_written;
}

bool simulated_recording_write(const char *wav_path, const char *table_path,
                               const struct simulation *simulation, uint32_t rate_hz,
                               uint64_t n_frames, struct error *error)
{
    struct output output;
    if (!output_open(&output, table_path, error))
        return false;
    struct true_call_table table = {output.file, rate_hz, simulation->cages > 1};
    return output_close(&output, render(wav_path, simulation, &table, n_frames, error), error);
}
