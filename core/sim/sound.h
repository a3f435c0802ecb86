/* A short sound, rendered ahead and mixed into the simulated stream when its time comes. */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct sound {
    uint64_t start_frame;
    float *samples;
    size_t n_frames, capacity;
};

/* Replaces the sound by silence of this length, to be drawn on. */
void sound_begin(struct sound *sound, uint64_t start_frame, size_t n_frames);

/* Adds the part that falls in the block of frames from first_frame on. */
void sound_mix(const struct sound *sound, uint64_t first_frame, float *block, size_t n_frames);

static inline uint64_t sound_end_frame(const struct sound *sound)
{
    return sound->start_frame + sound->n_frames;
}
