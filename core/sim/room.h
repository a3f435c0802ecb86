/* Everything in a simulated cage but the calls: hiss, clicks, scratching in the bedding, and on
 * request equipment tones that come and go, and steps in gain. */
#pragma once
#include "core/random.h"
#include "core/sim/sound.h"

#include <stdbool.h>

/* Of the hiss at 250 kHz. Its density is the same at every rate. */
#define ROOM_HISS_RMS 0.002

struct room {
    uint32_t rate_hz;
    bool has_equipment;
    uint32_t hiss_seed;
    struct random bedding_random, equipment_random;
    struct sound bedding;
    uint64_t next_change_frame;
    double gain;
    double tone_amplitude, tone_step, tone_phase;
};

struct room room_start(uint32_t rate_hz, uint64_t seed, bool has_equipment);
void room_free(struct room *room);

/* Adds the room to consecutive blocks, and applies its gain to the sum. */
void room_mix(struct room *room, uint64_t first_frame, float *block, size_t n_frames);
