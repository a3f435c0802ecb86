#include "daemon/audio/sound_file.h"

#include "core/channel_set.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/text.h"
#include "daemon/audio/cbin.h"
#include "daemon/audio/held_samples.h"
#include "daemon/audio/riff.h"
#include "daemon/audio/samples.h"
#include "daemon/audio/standard_input.h"
#include "daemon/system/clock.h"
#include "daemon/system/files.h"
#include "proto/rows.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    MAX_RATE_HZ = 2000000,
    SCAN_SAMPLES = 64 * MAX_CHANNELS,
};

static const double loud_dbfs = -36;
static const double max_open_s = 2;
static const double open_retry_s = 1e-4;

const char *const sound_endings[] = {".wav", ".bwf",  ".aifc", ".flac", ".rf64", ".w64",
                                     ".aif", ".aiff", ".caf",  ".ogg",  ".cbin", NULL};

size_t ending_length(const char *name, const char *const *endings)
{
    for (size_t length = strlen(name); *endings; endings++)
        if (length > strlen(*endings) &&
            strcasecmp(name + length - strlen(*endings), *endings) == 0)
            return strlen(*endings);
    return 0;
}

/* libsndfile keeps the error of a failed open in a global. */
static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic double open_lock_expires_s = INFINITY;

/* An open on a network share that hangs may never return, and clips must still be written. So this
 * gives up on a holder that takes too long, which risks only a wrong message. */
static bool take_open_lock(void)
{
    while (pthread_mutex_trylock(&open_lock) != 0) {
        if (clock_steady_s(system_clock) > open_lock_expires_s)
            return false;
        thread_sleep(open_retry_s);
    }
    open_lock_expires_s = clock_steady_s(system_clock) + max_open_s;
    return true;
}

static SNDFILE *open_handle(const char *path, int mode, SF_INFO *info, struct error *error)
{
    bool has_lock = take_open_lock();
    SNDFILE *handle = sf_open(standard_input_resolve(path), mode, info);
    if (!handle)
        error_write(error, "%s: %s", path, sf_strerror(NULL));
    if (has_lock) {
        open_lock_expires_s = INFINITY;
        pthread_mutex_unlock(&open_lock);
    }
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

/* Some programs store whole-number samples as floats, unscaled. Even the quietest stretch of such a
 * file is about as loud as full scale, so that any other is told apart within its first moments. */
static float gain_of_floats(SNDFILE *handle, int channels)
{
    float samples[SCAN_SAMPLES];
    float peak = 0;
    for (sf_count_t n;
         (n = channels * sf_readf_float(handle, samples, SCAN_SAMPLES / channels)) > 0;) {
        size_t n_loud = 0;
        size_t n_faint = 0;
        for (sf_count_t i = 0; i < n; i++) {
            float size = fabsf(samples[i]);
            n_loud += size >= 0.5F;
            n_faint += size > 0 && size < 0.5F;
            peak = size <= 0x1p31F ? larger(peak, size) : peak;
        }
        if (n_faint > 4 * n_loud + SCAN_SAMPLES / 8)
            return 1;
    }
    return peak < 8 ? 1 : peak <= 0x1p15F ? 0x1p-15F : peak <= 0x1p23F ? 0x1p-23F : 0x1p-31F;
}

/* Looks only as far as the audio is loud, since only there does it matter. */
static bool goes_beyond_full_scale(SNDFILE *handle, int channels)
{
    float samples[SCAN_SAMPLES];
    sf_seek(handle, 0, SEEK_SET);
    for (size_t n;
         (n = (size_t)(channels * sf_readf_float(handle, samples, SCAN_SAMPLES / channels)));) {
        for (size_t i = 0; i < n; i++)
            if (fabsf(samples[i]) > 1 && isfinite(samples[i]))
                return true;
        if (power_to_db(vector_dot(samples, samples, n) / (float)n) < loud_dbfs)
            break;
    }
    return false;
}

/* What only the samples can tell. */
static void scan(struct sound_file *file, const SF_INFO *info, bool may_skip)
{
    int encoding = info->format & SF_FORMAT_SUBMASK;
    bool is_float = encoding == SF_FORMAT_FLOAT || encoding == SF_FORMAT_DOUBLE;
    file->gain = is_float ? gain_of_floats(file->handle, info->channels) : 1;
    file->has_headroom =
        is_float && file->gain == 1 && goes_beyond_full_scale(file->handle, info->channels);
    if (may_skip)
        file->skips = audiomoth_find_skips(file->handle, &file->n_skips);
    for (size_t i = 0; i < file->n_skips; i++)
        file->n_skipped_frames += file->skips[i].n_frames;
    if (file->n_frames)
        file->n_frames += file->n_skipped_frames - file->n_skips * SKIP_BLOCK_FRAMES;
    if (is_float || may_skip)
        sound_file_rewind(file);
}

static void take_format(struct sound_file *file, const SF_INFO *info, double rate_hz)
{
    file->rate_hz = (uint32_t)lround(rate_hz);
    file->header_rate_hz = (uint32_t)info->samplerate;
    file->channels = info->channels;
    file->has_16_bits = (info->format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_16;
    /* A FLAC file that was never closed has no length. */
    file->n_frames = info->frames == SF_COUNT_MAX ? 0 : (uint64_t)info->frames;
}

static bool open_into(struct sound_file *file, const char *path, double time_expansion,
                      uint64_t known_frames, struct error *error)
{
    struct stat status;
    if (stat(standard_input_resolve(path), &status) != 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return error_set(error, "%s: %s", path, S_ISREG(status.st_mode) ? "empty" : "not a file");
    SF_INFO info = {0};
    struct riff_facts facts;
    if (!cbin_is_named(path))
        facts = riff_inspect(standard_input_resolve(path));
    else if (!cbin_inspect(path, &info, &facts, error))
        return false;
    file->handle = open_handle(path, SFM_READ, &info, error);
    if (!file->handle)
        return false;
    file->start = start_time_find(file->handle, info.samplerate, path, &facts);
    file->was_unclosed = facts.unclosed_data_offset || facts.has_placeholder_length;
    file->n_missing_bytes = facts.n_missing_bytes;
    bool may_skip = audiomoth_may_skip(file->handle, &info, path);
    if (facts.unclosed_data_offset) {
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
    take_format(file, &info, rate_hz);
    scan(file, &info, may_skip && (!known_frames || file->n_frames != known_frames));
    if (!file->start.from)
        file->start = (struct start_time){.time_s = (double)status.st_mtime -
                                                    (double)file->n_frames / rate_hz,
                                          .from = START_FROM_MODIFIED};
    return true;
}

static struct sound_file *open_file(const char *path, double time_expansion, uint64_t known_frames,
                                    struct error *error)
{
    struct sound_file *file = NEW(struct sound_file);
    if (open_into(file, path, time_expansion, known_frames, error))
        return file;
    sound_file_close(file);
    return NULL;
}

struct sound_file *sound_file_open(const char *path, double time_expansion, struct error *error)
{
    return open_file(path, time_expansion, 0, error);
}

struct sound_file *sound_file_reopen(const char *path, uint64_t n_frames, struct error *error)
{
    return open_file(path, 0, n_frames, error);
}

struct sound_file *sound_file_of_memory(const void *samples, size_t bytes, int encoding,
                                        uint32_t rate_hz, int channels, struct error *error)
{
    SF_INFO info = {.samplerate = (int)rate_hz,
                    .channels = channels,
                    .format = SF_FORMAT_RAW | SF_ENDIAN_CPU | encoding};
    struct sound_file *file = NEW(struct sound_file);
    file->held = held_samples_open(samples, bytes, &info, &file->handle);
    if (!file->handle) {
        error_write(error, "the samples: %s", sf_strerror(NULL));
        sound_file_close(file);
        return NULL;
    }
    take_format(file, &info, rate_hz);
    scan(file, &info, false);
    return file;
}

void sound_file_close(struct sound_file *file)
{
    if (!file)
        return;
    if (file->handle)
        sf_close(file->handle);
    free(file->held);
    free(file->skips);
    free(file);
}

/* Returns how many frames follow before the next skip. */
static uint64_t pass_skips(struct sound_file *file)
{
    for (; file->next_skip < file->n_skips; file->next_skip++) {
        const struct skip *skip = &file->skips[file->next_skip];
        if (skip->block_frame > file->n_read)
            return skip->block_frame - file->n_read;
        short block[SKIP_BLOCK_FRAMES];
        file->n_read += (uint64_t)sf_read_short(file->handle, block, SKIP_BLOCK_FRAMES);
        file->end_frame += skip->n_frames;
    }
    return UINT64_MAX;
}

/* The library converts one sample at a time, and nearly all recordings have 16 bits. */
static size_t read_16_bits(const struct sound_file *file, float *frames, size_t n_frames)
{
    size_t channels = (size_t)file->channels;
    short *whole = memory_uninitialised(n_frames * channels, sizeof *whole);
    size_t count = (size_t)sf_readf_short(file->handle, whole, (sf_count_t)n_frames);
    samples_decode(FORMAT_S16LE, (const uint8_t *)whole, count * channels, frames);
    free(whole);
    return count;
}

static size_t read_floats(const struct sound_file *file, float *frames, size_t n_frames)
{
    size_t count = (size_t)sf_readf_float(file->handle, frames, (sf_count_t)n_frames);
    size_t n_samples = count * (size_t)file->channels;
    for (size_t i = 0; file->gain != 1 && i < n_samples; i++)
        frames[i] *= file->gain;
    samples_make_safe(frames, n_samples);
    return count;
}

size_t sound_file_read(struct sound_file *file, float *frames, size_t n_frames)
{
    n_frames = size_min(n_frames, pass_skips(file));
    size_t count = (file->has_16_bits ? read_16_bits : read_floats)(file, frames, n_frames);
    file->n_read += count;
    file->end_frame += count;
    return count;
}

bool sound_file_seek(struct sound_file *file, uint64_t frame)
{
    size_t n_before = 0;
    while (n_before < file->n_skips && file->skips[n_before].first_frame <= frame)
        n_before++;
    file->next_skip = n_before;
    file->n_read = file->end_frame = frame;
    if (n_before) {
        const struct skip *skip = &file->skips[n_before - 1];
        uint64_t resumed = skip->first_frame + skip->n_frames;
        file->end_frame = size_max(frame, resumed);
        file->n_read = skip->block_frame + SKIP_BLOCK_FRAMES + (file->end_frame - resumed);
    }
    return sf_seek(file->handle, (sf_count_t)file->n_read, SEEK_SET) == (sf_count_t)file->n_read;
}

bool sound_file_rewind(struct sound_file *file)
{
    file->n_read = file->end_frame = file->next_skip = 0;
    return sf_seek(file->handle, 0, SEEK_SET) == 0;
}

uint64_t sound_file_fingerprint(const struct sound_file *file, const char *path)
{
    /* Opened again, since a seek that fails in a damaged FLAC file ends all reading of it. */
    struct sound_file *own = sound_file_reopen(path, file->n_frames, &(struct error){0});
    float samples[SCAN_SAMPLES];
    uint64_t hash = file->n_frames;
    for (uint64_t third = 0; own && third < 3; third++) {
        size_t n_frames = !third || sound_file_seek(own, third * own->n_frames / 3)
                              ? sound_file_read(own, samples, SCAN_SAMPLES / (size_t)own->channels)
                              : 0;
        hash = bytes_hash(hash, samples, n_frames * (size_t)own->channels * sizeof *samples);
    }
    sound_file_close(own);
    return hash >> 1 | 1; /* so that it is a positive number to SQLite */
}

struct timeline sound_file_timeline(const struct sound_file *file)
{
    return (struct timeline){.rate_hz = file->rate_hz,
                             .header_rate_hz = file->header_rate_hz,
                             .length_s = (double)file->n_frames / file->rate_hz,
                             .skips = file->skips,
                             .n_skips = file->n_skips};
}

struct recording sound_file_describe(const struct sound_file *file, const char *path)
{
    struct timeline timeline = sound_file_timeline(file);
    return (struct recording){.source = path,
                              .rate_hz = file->rate_hz,
                              .start_time_s = file->start.time_s,
                              .start_from = file->start.from,
                              .length_s = timeline.length_s,
                              .path = path_absolute(path),
                              .header_rate_hz = timeline.header_rate_hz,
                              .skips = timeline_write_skips(&timeline)};
}

bool sound_file_check_end(const struct sound_file *file, struct error *error)
{
    double read_s = (double)file->end_frame / file->rate_hz;
    if (file->n_missing_bytes)
        return error_set(
            error, "damaged or cut short: it ends after %.3f s, %.3g MB before its header says",
            read_s, (double)file->n_missing_bytes / 1e6);
    return file->end_frame >= file->n_frames ||
           error_set(error, "damaged or cut short: only %.3f of its %.3f s could be read", read_s,
                     (double)file->n_frames / file->rate_hz);
}

SNDFILE *sound_file_create(const char *path, int container, uint32_t rate_hz, int channels,
                           struct error *error)
{
    SF_INFO info = {
        .samplerate = (int)rate_hz, .channels = channels, .format = container | SF_FORMAT_PCM_16};
    return folder_make_parent(path, error) ? open_handle(path, SFM_WRITE, &info, error) : NULL;
}

static const char signature[] = "squeakd";

bool sound_file_is_signed(const char *path)
{
    SNDFILE *handle = open_handle(path, SFM_READ, &(SF_INFO){0}, &(struct error){0});
    const char *software = handle ? sf_get_string(handle, SF_STR_SOFTWARE) : NULL;
    bool is_signed = software && strncmp(software, signature, strlen(signature)) == 0;
    if (handle)
        sf_close(handle);
    return is_signed;
}

void sound_file_sign(SNDFILE *handle)
{
    sf_set_string(handle, SF_STR_SOFTWARE, signature);
}

bool sound_file_write_16_bits(SNDFILE *handle, const short *samples, size_t n_samples,
                              struct error *error)
{
    return sf_write_short(handle, samples, (sf_count_t)n_samples) == (sf_count_t)n_samples ||
           error_set(error, "%s", sf_strerror(handle));
}

bool sound_file_write(SNDFILE *handle, const float *samples, size_t n_samples, struct error *error)
{
    short *whole = memory_uninitialised(n_samples, sizeof *whole);
    samples_to_16_bits(samples, n_samples, whole);
    bool is_written = sound_file_write_16_bits(handle, whole, n_samples, error);
    free(whole);
    return is_written;
}
