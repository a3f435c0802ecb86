#include "daemon/audio/read_ahead.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    N_SLOTS = 4,
    SLOT_SAMPLES = 32768,
    MIN_SLOT_FRAMES = 4096,
};

struct read_ahead {
    struct sound_file *file;
    struct audio_hasher *hasher;
    struct spectrogram *spectrograms[1 + MAX_CHANNELS];
    size_t slot_frames;
    bool has_thread;
    atomic_bool is_finishing;
    pthread_t thread;
    sem_t empty, full;
    size_t n_taken;
    size_t counts[N_SLOTS];
    uint64_t first_frames[N_SLOTS];
    float *slots;
};

static float *slot_at(const struct read_ahead *reader, size_t slot)
{
    return reader->slots + slot * reader->slot_frames * (size_t)reader->file->channels;
}

static void transform(struct read_ahead *reader, const float *frames, size_t count, float *samples)
{
    for (int channel = 1; channel <= MAX_CHANNELS; channel++) {
        if (!reader->spectrograms[channel])
            continue;
        channel_copy_samples(frames, count, reader->file->channels, channel, samples);
        for (size_t done = 0; done < count;)
            done += spectrogram_feed(reader->spectrograms[channel], samples + done, count - done);
    }
}

static void *decode(void *user)
{
    struct read_ahead *reader = user;
    float *samples = NEW_ARRAY(float, reader->slot_frames);
    for (size_t slot = 0, count = 1; count && !reader->is_finishing; slot = (slot + 1) % N_SLOTS) {
        while (sem_wait(&reader->empty) != 0)
            continue;
        count = audio_hasher_read(reader->hasher, reader->file, slot_at(reader, slot),
                                  reader->slot_frames);
        transform(reader, slot_at(reader, slot), count, samples);
        reader->counts[slot] = count;
        reader->first_frames[slot] = reader->file->end_frame - count;
        sem_post(&reader->full);
    }
    free(samples);
    return NULL;
}

struct read_ahead *read_ahead_start(struct sound_file *file, channel_set channels,
                                    bool has_spare_core, const struct detector_config *config)
{
    struct read_ahead *reader = NEW(struct read_ahead);
    reader->file = file;
    reader->hasher = audio_hasher_start();
    reader->slot_frames = size_max(SLOT_SAMPLES / (size_t)file->channels, MIN_SLOT_FRAMES);
    reader->slots = NEW_ARRAY(float, N_SLOTS * reader->slot_frames * (size_t)file->channels);
    reader->has_thread = has_spare_core;
    if (!has_spare_core)
        return reader;
    /* The detector begins its spectrogram anew after each skip. */
    for (int channel = 0; !file->n_skips && (channel = channel_set_next(channels, channel));)
        reader->spectrograms[channel] =
            spectrogram_create(config, file->rate_hz,
                               1e3 * (N_SLOTS + 1) * (double)reader->slot_frames / file->rate_hz);
    sem_init(&reader->empty, 0, N_SLOTS);
    sem_init(&reader->full, 0, 0);
    if (pthread_create(&reader->thread, NULL, decode, reader))
        abort();
    pthread_setname_np(reader->thread, "decode");
    return reader;
}

const struct spectrogram *const *read_ahead_spectrograms(const struct read_ahead *reader)
{
    return (const struct spectrogram *const *)reader->spectrograms;
}

size_t read_ahead_next(struct read_ahead *reader, const float **frames, uint64_t *first_frame)
{
    if (!reader->has_thread) {
        size_t count =
            audio_hasher_read(reader->hasher, reader->file, reader->slots, reader->slot_frames);
        *frames = reader->slots;
        *first_frame = reader->file->end_frame - count;
        return count;
    }
    if (reader->n_taken)
        sem_post(&reader->empty);
    while (sem_wait(&reader->full) != 0)
        continue;
    size_t slot = reader->n_taken++ % N_SLOTS;
    *frames = slot_at(reader, slot);
    *first_frame = reader->first_frames[slot];
    return reader->counts[slot];
}

struct audio_hash read_ahead_finish(struct read_ahead *reader)
{
    if (reader->has_thread) {
        reader->is_finishing = true;
        sem_post(&reader->empty);
        pthread_join(reader->thread, NULL);
        sem_destroy(&reader->empty);
        sem_destroy(&reader->full);
    }
    for (int channel = 1; channel <= MAX_CHANNELS; channel++)
        spectrogram_destroy(reader->spectrograms[channel]);
    free(reader->slots);
    struct audio_hash hash = audio_hasher_finish(reader->hasher, reader->file);
    free(reader);
    return hash;
}
