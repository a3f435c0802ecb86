#include "daemon/audio/read_ahead.h"

#include "core/memory.h"
#include "daemon/audio/samples.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    N_SLOTS = 4,
    SLOT_FRAMES = 32768,
};

struct read_ahead {
    struct sound_file *file;
    int channel;
    struct spectrogram *spectrogram;
    atomic_bool is_finishing;
    pthread_t thread;
    sem_t empty, full;
    size_t n_taken;
    size_t counts[N_SLOTS];
    uint64_t first_frames[N_SLOTS];
    float slots[N_SLOTS][SLOT_FRAMES];
};

static void *decode(void *user)
{
    struct read_ahead *reader = user;
    int channels = reader->file->channels;
    float *frames = NEW_ARRAY(float, (size_t)channels *SLOT_FRAMES);
    for (size_t slot = 0, count = 1; count && !reader->is_finishing; slot = (slot + 1) % N_SLOTS) {
        count = sound_file_read(reader->file, frames, SLOT_FRAMES);
        while (sem_wait(&reader->empty) != 0)
            continue;
        samples_take_channel(frames, count, channels, reader->channel, reader->slots[slot]);
        for (size_t done = 0; reader->spectrogram && done < count;)
            done += spectrogram_feed(reader->spectrogram, reader->slots[slot] + done, count - done);
        reader->counts[slot] = count;
        reader->first_frames[slot] = reader->file->end_frame - count;
        sem_post(&reader->full);
    }
    free(frames);
    return NULL;
}

struct read_ahead *read_ahead_start(struct sound_file *file, int channel,
                                    const struct detector_config *config)
{
    struct read_ahead *reader = NEW(struct read_ahead);
    reader->file = file;
    reader->channel = channel;
    /* The detector begins its spectrogram anew after each skip. */
    if (!file->n_skips)
        reader->spectrogram = spectrogram_create(config, file->rate_hz,
                                                 1e3 * (N_SLOTS + 1) * SLOT_FRAMES / file->rate_hz);
    sem_init(&reader->empty, 0, N_SLOTS);
    sem_init(&reader->full, 0, 0);
    if (pthread_create(&reader->thread, NULL, decode, reader))
        abort();
    pthread_setname_np(reader->thread, "decode");
    return reader;
}

const struct spectrogram *read_ahead_spectrogram(const struct read_ahead *reader)
{
    return reader->spectrogram;
}

size_t read_ahead_next(struct read_ahead *reader, const float **samples, uint64_t *first_frame)
{
    if (reader->n_taken)
        sem_post(&reader->empty);
    while (sem_wait(&reader->full) != 0)
        continue;
    size_t slot = reader->n_taken++ % N_SLOTS;
    *samples = reader->slots[slot];
    *first_frame = reader->first_frames[slot];
    return reader->counts[slot];
}

void read_ahead_finish(struct read_ahead *reader)
{
    reader->is_finishing = true;
    sem_post(&reader->empty);
    pthread_join(reader->thread, NULL);
    if (reader->spectrogram)
        spectrogram_destroy(reader->spectrogram);
    sem_destroy(&reader->empty);
    sem_destroy(&reader->full);
    free(reader);
}
