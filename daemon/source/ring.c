#include "daemon/source/ring.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "daemon/system/clock.h"

#include <semaphore.h>
#include <stdlib.h>

enum {
    N_PACKETS = 8192,
};

struct packet {
    uint64_t first_frame;
    size_t n_frames;
    double arrival_s;
};

/* The counters only grow, and each has one writer. */
struct ring {
    size_t capacity, channels, frame_bytes;
    enum sample_format format;
    uint8_t *bytes;
    struct packet packets[N_PACKETS];
    _Atomic uint64_t packets_written, frames_written;
    _Atomic uint64_t packets_read, frames_read;
    sem_t arrived;
};

struct ring *ring_create(size_t n_frames, int channels, enum sample_format format)
{
    struct ring *ring = NEW(struct ring);
    ring->capacity = n_frames;
    ring->channels = (size_t)channels;
    ring->format = format;
    ring->frame_bytes = ring->channels * sample_bytes(format);
    ring->bytes = NEW_ARRAY(uint8_t, n_frames * ring->frame_bytes);
    sem_init(&ring->arrived, 0, 0);
    return ring;
}

void ring_destroy(struct ring *ring)
{
    if (!ring)
        return;
    sem_destroy(&ring->arrived);
    free(ring->bytes);
    free(ring);
}

void ring_write(struct ring *ring, const void *frames, size_t n_frames, uint64_t first_frame,
                double arrival_s)
{
    if (ring->packets_written - ring->packets_read == N_PACKETS ||
        ring->frames_written - ring->frames_read + n_frames > ring->capacity)
        return;
    size_t frame_bytes = ring->frame_bytes;
    size_t index = (size_t)(ring->frames_written % ring->capacity);
    size_t n_first = size_min(n_frames, ring->capacity - index);
    memcpy(ring->bytes + index * frame_bytes, frames, n_first * frame_bytes);
    memcpy(ring->bytes, (const uint8_t *)frames + n_first * frame_bytes,
           (n_frames - n_first) * frame_bytes);
    ring->packets[ring->packets_written % N_PACKETS] =
        (struct packet){.first_frame = first_frame, .n_frames = n_frames, .arrival_s = arrival_s};
    ring->frames_written += n_frames;
    ring->packets_written++;
    sem_post(&ring->arrived);
}

size_t ring_read(struct ring *ring, struct block *block, double wait_s)
{
    block->n_frames = 0;
    struct timespec until = timespec_of(clock_steady_s(system_clock) + wait_s);
    while (ring->packets_read == ring->packets_written)
        if (sem_clockwait(&ring->arrived, CLOCK_MONOTONIC, &until) != 0)
            return 0;

    struct packet *packet = &ring->packets[ring->packets_read % N_PACKETS];
    size_t index = (size_t)(ring->frames_read % ring->capacity);
    block->n_frames =
        size_min(size_min(packet->n_frames, MAX_BLOCK_FRAMES), ring->capacity - index);
    block->first_frame = packet->first_frame;
    block->arrival_s = packet->arrival_s;
    samples_decode(ring->format, ring->bytes + index * ring->frame_bytes,
                   block->n_frames * ring->channels, block->samples);
    packet->first_frame += block->n_frames;
    packet->n_frames -= block->n_frames;
    ring->frames_read += block->n_frames;
    if (!packet->n_frames)
        ring->packets_read++;
    return (size_t)(ring->frames_written - ring->frames_read);
}
