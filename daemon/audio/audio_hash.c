#include "daemon/audio/audio_hash.h"

#include "core/memory.h"
#include "daemon/audio/standard_input.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

enum {
    BLOCK_FRAMES = 16384,
    N_REMEMBERED = 16,
};

struct file_stamp file_stamp_of(const char *path)
{
    struct file_stamp stamp = {""};
    struct stat status;
    if (stat(standard_input_resolve(path), &status) == 0)
        snprintf(stamp.text, sizeof stamp.text, "%jx %jx %jx.%lx %jx.%lx",
                 (uintmax_t)status.st_size, (uintmax_t)status.st_ino,
                 (uintmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                 (uintmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    return stamp;
}

uint64_t file_stamp_bytes(const char *text)
{
    return strtoull(text, NULL, 16);
}

struct audio_hasher {
    XXH3_state_t *state;
};

struct audio_hasher *audio_hasher_start(void)
{
    struct audio_hasher *hasher = NEW(struct audio_hasher);
    hasher->state = XXH3_createState();
    XXH3_128bits_reset(hasher->state);
    return hasher;
}

size_t audio_hasher_read(struct audio_hasher *hasher, struct sound_file *file, float *frames,
                         size_t n_frames)
{
    size_t count = sound_file_read(file, frames, n_frames);
    XXH3_128bits_update(hasher->state, frames, count * (size_t)file->channels * sizeof *frames);
    return count;
}

/* The length counts too, since it includes any silence that the recorder skipped. */
struct audio_hash audio_hasher_finish(struct audio_hasher *hasher, const struct sound_file *file)
{
    XXH3_128bits_update(hasher->state, &file->end_frame, sizeof file->end_frame);
    XXH128_hash_t digest = XXH3_128bits_digest(hasher->state);
    XXH3_freeState(hasher->state);
    free(hasher);
    struct audio_hash hash;
    snprintf(hash.text, sizeof hash.text, "%016" PRIx64 "%016" PRIx64, digest.high64, digest.low64);
    return hash;
}

static struct audio_hash read_through(const char *path)
{
    struct sound_file *file = sound_file_open(path, 0, &(struct error){""});
    if (!file)
        return (struct audio_hash){""};
    struct audio_hasher *hasher = audio_hasher_start();
    float *frames = NEW_ARRAY(float, (size_t)file->channels *BLOCK_FRAMES);
    while (audio_hasher_read(hasher, file, frames, BLOCK_FRAMES))
        continue;
    free(frames);
    struct audio_hash hash = audio_hasher_finish(hasher, file);
    sound_file_close(file);
    return hash;
}

/* The dashboard opens a file anew for each piece of its spectrogram. */
static struct {
    pthread_mutex_t lock;
    struct file_stamp stamps[N_REMEMBERED];
    struct audio_hash hashes[N_REMEMBERED];
    size_t n;
} latest = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct audio_hash audio_hash_of_file(const char *path)
{
    struct file_stamp stamp = file_stamp_of(path);
    struct audio_hash hash = {""};
    pthread_mutex_lock(&latest.lock);
    for (size_t i = 0; i < N_REMEMBERED; i++)
        hash = strcmp(latest.stamps[i].text, stamp.text) == 0 ? latest.hashes[i] : hash;
    pthread_mutex_unlock(&latest.lock);
    if (hash.text[0] || !(hash = read_through(path)).text[0])
        return hash;
    pthread_mutex_lock(&latest.lock);
    latest.stamps[latest.n % N_REMEMBERED] = stamp;
    latest.hashes[latest.n++ % N_REMEMBERED] = hash;
    pthread_mutex_unlock(&latest.lock);
    return hash;
}
