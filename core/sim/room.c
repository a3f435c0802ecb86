#include "core/sim/room.h"

#include "core/numbers.h"

#include <stdlib.h>

static const double hiss_reference_rate_hz = 250e3; /* at which the RMS is ROOM_HISS_RMS */
static const double mean_bedding_pause_s = 0.4;
/* Between changes of equipment: a tone starts, a tone stops, or the gain steps. */
static const double mean_equipment_pause_s = 180;

struct room room_start(uint32_t rate_hz, uint64_t seed, bool has_equipment)
{
    struct random seeds = {seed};
    struct room room = {.rate_hz = rate_hz, .has_equipment = has_equipment, .gain = 1};
    room.hiss_seed = (uint32_t)random_bits(&seeds);
    room.bedding_random.state = random_bits(&seeds);
    room.equipment_random.state = random_bits(&seeds);
    return room;
}

void room_free(struct room *room)
{
    free(room->bedding.samples);
}

static float hiss_rms(const struct room *room)
{
    return (float)(ROOM_HISS_RMS * sqrt(room->rate_hz / hiss_reference_rate_hz));
}

/* White noise from a hash of the frame number, so that it vectorises and does not depend on the
 * blocks. The difference of the hash's halves is triangular, with an RMS of 65536 / sqrt(6). */
VECTORISED static void add_hiss(const struct room *room, uint64_t first_frame, float *block,
                                size_t n_frames)
{
    float scale = hiss_rms(room) * sqrtf(6) / 65536;
    uint32_t first = (uint32_t)first_frame + room->hiss_seed;
    for (uint32_t i = 0; i < n_frames; i++) {
        uint32_t bits = first + i;
        bits = (bits ^ (bits >> 16)) * 0x7feb352dU;
        bits = (bits ^ (bits >> 15)) * 0x846ca68bU;
        bits ^= bits >> 16;
        block[i] += scale * (float)((int32_t)(bits >> 16) - (int32_t)(bits & 0xffff));
    }
}

/* A click is one decaying burst of white noise. A scratch is a train of such bursts, through a
 * one-pole low-pass filter. */
static void next_bedding_noise(struct room *room)
{
    struct random *random = &room->bedding_random;
    double rate_hz = room->rate_hz;
    bool is_click = random_between(random, 0, 1) < 0.5;
    double pause_s = random_exponential(random, mean_bedding_pause_s);
    double length_s = is_click ? 0.002 : random_between(random, 0.02, 0.2);
    struct sound *sound = &room->bedding;
    sound_begin(sound, sound_end_frame(sound) + (uint64_t)(pause_s * rate_hz),
                (size_t)(length_s * rate_hz));

    double loudness = hiss_rms(room) * pow(10, random_between(random, 10, 36) / 20);
    double smoothing =
        is_click ? 1 : 1 - exp(-2 * M_PI * random_between(random, 8e3, 40e3) / rate_hz);
    double decay = exp(-1 / (rate_hz * random_between(random, 1e-4, is_click ? 4e-4 : 2e-3)));
    double grain = 1;
    double filtered = 0;
    size_t next_grain = is_click ? sound->n_frames : 0;
    for (size_t i = 0; i < sound->n_frames; i++) {
        if (i >= next_grain) {
            grain = random_between(random, 0, 1) * sin(M_PI * (double)i / (double)sound->n_frames);
            next_grain = i + (size_t)random_exponential(random, 0.002 * rate_hz);
        }
        grain *= decay;
        filtered += smoothing * (loudness * grain * random_between(random, -1.7, 1.7) - filtered);
        sound->samples[i] = (float)filtered;
    }
}

static void change_equipment(struct room *room)
{
    struct random *random = &room->equipment_random;
    if (room->tone_amplitude == 0) {
        room->tone_amplitude = ROOM_HISS_RMS * pow(10, random_between(random, -18, 20) / 20);
        room->tone_step = 2 * M_PI * random_between(random, 32e3, 90e3) / room->rate_hz;
    } else if (random_between(random, 0, 1) < 0.5) {
        room->gain = pow(10, random_between(random, -12, 12) / 20);
    } else {
        room->tone_amplitude = 0;
    }
    double pause_s = random_between(random, 0.5, 1.5) * mean_equipment_pause_s;
    room->next_change_frame += (uint64_t)(pause_s * room->rate_hz);
}

static void add_equipment(struct room *room, uint64_t first_frame, float *block, size_t n_frames)
{
    for (size_t i = 0; i < n_frames; i++) {
        if (first_frame + i >= room->next_change_frame)
            change_equipment(room);
        room->tone_phase += room->tone_step;
        if (room->tone_phase > M_PI)
            room->tone_phase -= 2 * M_PI;
        double tone =
            room->tone_amplitude ? room->tone_amplitude * sinf((float)room->tone_phase) : 0;
        block[i] = (float)(room->gain * (block[i] + tone));
    }
}

void room_mix(struct room *room, uint64_t first_frame, float *block, size_t n_frames)
{
    for (;;) {
        sound_mix(&room->bedding, first_frame, block, n_frames);
        if (sound_end_frame(&room->bedding) > first_frame + n_frames)
            break;
        next_bedding_noise(room);
    }
    add_hiss(room, first_frame, block, n_frames);
    if (room->has_equipment)
        add_equipment(room, first_frame, block, n_frames);
}
