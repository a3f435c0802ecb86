/* Simulated syllables and cage noises, far more varied than any one rig's. Each function fills
 * `room`, which must hold MAX_SOUND_S, and returns the part that it used, with an RMS of 1. */
#pragma once
#include "tests/network/signal.h"

#define MAX_SOUND_S 1.0

/* The same state of `random` gives the same syllable. */
struct audio simulate_syllable(struct audio room, struct random random);

/* Gives a noise the resonances of a cage, whose bars ring on at fixed frequencies. */
void simulate_ringing(struct audio sound, struct random *random);

/* Makes knocks, a run of wing flaps or a rustle. */
struct audio simulate_cage_noise(struct audio room, struct random *random);
