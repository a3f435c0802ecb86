#include "daemon/analysis/simulated_recording.h"

#include "core/numbers.h"
#include "daemon/audio/sound_file.h"
#include "daemon/system/files.h"

enum {
    BLOCK_FRAMES = 16384,
    MAX_WAV_FRAMES = 2000000000, /* a plain WAV file ends at 4 GB */
};

struct true_call_table {
    FILE *file;
    uint32_t rate_hz;
};

static void write_true_call(void *user, const struct true_call *call)
{
    const struct true_call_table *table = user;
    fprintf(table->file, "%.6f,%.6f,%s\n", (double)call->onset_frame / table->rate_hz,
            (double)call->offset_frame / table->rate_hz, true_call_name(call));
}

static bool render(const char *path, const struct simulation *simulation,
                   struct true_call_table *table, uint64_t n_frames, struct error *error)
{
    SNDFILE *file = sound_file_create(
        path, n_frames < MAX_WAV_FRAMES ? SF_FORMAT_WAV : SF_FORMAT_RF64, table->rate_hz, error);
    if (!file)
        return false;
    struct simulator *simulator =
        simulator_create(simulation, table->rate_hz, write_true_call, table);
    fputs("onset_s,offset_s,label\n", table->file);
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

bool simulated_recording_write(const char *wav_path, const char *table_path,
                               const struct simulation *simulation, uint32_t rate_hz,
                               uint64_t n_frames, struct error *error)
{
    struct output output;
    if (!output_open(&output, table_path, error))
        return false;
    struct true_call_table table = {output.file, rate_hz};
    return output_close(&output, render(wav_path, simulation, &table, n_frames, error), error);
}
