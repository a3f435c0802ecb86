#include "core/sim/sound.h"

#include "core/memory.h"

#include <string.h>

void sound_begin(struct sound *sound, uint64_t start_frame, size_t n_frames)
{
    RESERVE(sound->samples, sound->capacity, n_frames);
    memset(sound->samples, 0, n_frames * sizeof *sound->samples);
    sound->start_frame = start_frame;
    sound->n_frames = n_frames;
}

void sound_mix(const struct sound *sound, uint64_t first_frame, float *block, size_t n_frames)
{
    uint64_t from = first_frame > sound->start_frame ? first_frame : sound->start_frame;
    uint64_t end = first_frame + n_frames;
    if (end > sound_end_frame(sound))
        end = sound_end_frame(sound);
    for (uint64_t frame = from; frame < end; frame++)
        block[frame - first_frame] += sound->samples[frame - sound->start_frame];
}
