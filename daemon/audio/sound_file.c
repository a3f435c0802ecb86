#include "daemon/audio/sound_file.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "daemon/audio/riff.h"
#include "daemon/audio/samples.h"
#include "daemon/system/files.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_CHANNELS = 64,
    MAX_RATE_HZ = 2000000,
};

/* libsndfile keeps the error of a failed open in a global. */
static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;

static SNDFILE *open_handle(const char *path, int mode, SF_INFO *info, struct error *error)
{
    pthread_mutex_lock(&open_lock);
    SNDFILE *handle = sf_open(path, mode, info);
    if (!handle)
        error_write(error, "%s: %s", path, sf_strerror(NULL));
    pthread_mutex_unlock(&open_lock);
    return handle;
}

/* Opens it again as bare samples, from where the audio starts to the end of the file. */
static SNDFILE *open_unclosed(const char *path, SF_INFO *info, sf_count_t offset, off_t file_bytes,
                              struct error *error)
{
    info->format = SF_FORMAT_RAW | SF_ENDIAN_LITTLE | (info->format & SF_FORMAT_SUBMASK);
    SNDFILE *handle = open_handle(path, SFM_READ, info, error);
    if (!handle || !info->frames)
        return handle;
    sf_command(handle, SFC_SET_RAW_START_OFFSET, &offset, sizeof offset);
    sf_seek(handle, 0, SEEK_SET);
    info->frames = (file_bytes - offset) / (file_bytes / info->frames);
    return handle;
}

static double true_rate_hz(int header_rate_hz, const struct riff_facts *facts,
                           double time_expansion)
{
    if (time_expansion > 0)
        return header_rate_hz * time_expansion;
    /* GUANO gives the true rate, and some writers have already put that in the header. */
    if (facts->time_expansion > 1 && facts->true_rate_hz >= header_rate_hz)
        return facts->true_rate_hz;
    return header_rate_hz * facts->time_expansion;
}

static bool open_into(struct sound_file *file, const char *path, double time_expansion,
                      struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return error_set(error, "%s: %s", path, S_ISREG(status.st_mode) ? "empty" : "not a file");
    SF_INFO info = {0};
    struct riff_facts facts = riff_inspect(path);
    file->handle = open_handle(path, SFM_READ, &info, error);
    file->was_unclosed = facts.unclosed_data_offset;
    if (file->handle && file->was_unclosed) {
        sf_close(file->handle);
        file->handle =
            open_unclosed(path, &info, facts.unclosed_data_offset, status.st_size, error);
    }
    if (!file->handle)
        return false;

    double rate_hz = true_rate_hz(info.samplerate, &facts, time_expansion);
    if (!(rate_hz <= MAX_RATE_HZ) || info.channels > MAX_CHANNELS)
        return error_set(error, "%s: %.0f Hz and %d channels, but the limits are %d Hz and %d",
                         path, rate_hz, info.channels, MAX_RATE_HZ, MAX_CHANNELS);
    file->rate_hz = (uint32_t)lround(rate_hz);
    file->channels = info.channels;
    /* A FLAC file that was never closed has no length. */
    file->n_frames = info.frames == SF_COUNT_MAX ? 0 : (uint64_t)info.frames;
    file->start_time_s = isnan(facts.start_time_s)
                             ? (double)status.st_mtime - (double)file->n_frames / rate_hz
                             : facts.start_time_s;
    return true;
}

struct sound_file *sound_file_open(const char *path, double time_expansion, struct error *error)
{
    struct sound_file *file = NEW(struct sound_file);
    if (open_into(file, path, time_expansion, error))
        return file;
    sound_file_close(file);
    return NULL;
}

void sound_file_close(struct sound_file *file)
{
    if (file && file->handle)
        sf_close(file->handle);
    free(file);
}

size_t sound_file_read(struct sound_file *file, float *frames, size_t n_frames)
{
    size_t count = (size_t)sf_readf_float(file->handle, frames, (sf_count_t)n_frames);
    samples_make_safe(frames, count * (size_t)file->channels);
    file->n_read += count;
    return count;
}

bool sound_file_rewind(struct sound_file *file)
{
    file->n_read = 0;
    return sf_seek(file->handle, 0, SEEK_SET) == 0;
}

bool sound_file_check_end(const struct sound_file *file, struct error *error)
{
    return file->n_read >= file->n_frames ||
           error_set(error, "damaged or cut short: only %.3f of its %.3f s could be read",
                     (double)file->n_read / file->rate_hz, (double)file->n_frames / file->rate_hz);
}

SNDFILE *sound_file_create(const char *path, int container, uint32_t rate_hz, struct error *error)
{
    SF_INFO info = {
        .samplerate = (int)rate_hz, .channels = 1, .format = container | SF_FORMAT_PCM_16};
    return folder_make_parent(path, error) ? open_handle(path, SFM_WRITE, &info, error) : NULL;
}

VECTORISED bool sound_file_write(SNDFILE *handle, const float *samples, size_t n_frames,
                                 struct error *error)
{
    short *rounded = NEW_ARRAY(short, n_frames);
    for (size_t i = 0; i < n_frames; i++)
        rounded[i] = (short)rintf(smaller(larger(32768 * samples[i], INT16_MIN), INT16_MAX));
    sf_count_t n_written = sf_write_short(handle, rounded, (sf_count_t)n_frames);
    free(rounded);
    return n_written == (sf_count_t)n_frames || error_set(error, "%s", sf_strerror(handle));
}
