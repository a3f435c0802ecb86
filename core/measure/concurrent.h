/* Parts a rat's 22 kHz call from the 50 kHz calls that another rat makes meanwhile.
 *
 * The detector hears them as one sound. That sound is searched again below rat_low_hz. The low
 * calls are then erased from a copy of it, with their harmonics and echo, and the rest is searched
 * too. */
#pragma once
#include "core/measure/call.h"

/* Starts as all zeros. The owner frees the calls and the array. */
struct calls {
    struct squeak_call **items;
    size_t n, capacity;
};

/* Returns the calls of a sound in order of onset, or none unless two sound at once. */
struct calls concurrent_calls(const struct detector_config *config,
                              const struct spectrogram *spectrogram, struct squeak_segment sound);

/* Like call_describe, but where two calls sound at once it measures the one that fits the frames.
 */
struct squeak_call *concurrent_describe_given(const struct detector_config *config,
                                              const struct spectrogram *spectrogram,
                                              struct squeak_segment frames);
