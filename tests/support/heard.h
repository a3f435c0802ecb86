/* Makes audio, and collects what the detector hears in it. For tests and benchmarks. */
#pragma once
#include "config/presets.h"
#include "core/dictionary/training_set.h"
#include "core/listen/listener.h"
#include "core/sim/simulator.h"

struct audio {
    float *samples;
    size_t n;
    uint32_t rate_hz;
};

/* White noise of this RMS. */
struct audio audio_hiss(uint32_t rate_hz, double seconds, double rms, uint64_t seed);

/* A straight sweep, with edges of half a millisecond. */
struct sweep {
    double onset_s, duration_s, from_hz, to_hz, amplitude;
};
void audio_add(struct audio *audio, struct sweep sweep);

struct heard {
    struct squeak_call **calls;
    int *shapes; /* of simulated calls; -1 for a false call */
    size_t n, capacity;
    size_t n_onsets, n_retracts, n_true;
    size_t n_interference; /* calls that were taken back, and are no longer in the list */
    bool is_masked;
    struct squeak_segment masked; /* the last such stretch; its offset is 0 while it lasts */
};

struct squeak_listener *listen_to_mono(const struct detector_config *config, uint32_t rate_hz);
/* Adds all the findings that are waiting. */
void heard_take(struct heard *heard, struct squeak_listener *listener);
void heard_free(struct heard *heard);

/* Pushes so many frames at a time, or for 0 a seeded random number. */
struct heard hear_audio(const struct detector_config *config, struct audio audio,
                        size_t chunk_frames);

/* Describes these instead of searching. */
struct heard hear_segments(const struct detector_config *config, struct audio audio,
                           const struct squeak_segment *segments, size_t count);

/* At 250 kHz, with the mouse preset. */
struct heard hear_simulation(struct simulation simulation, double seconds);

void training_set_add_heard(struct training_set *training_set, const struct heard *heard,
                            size_t first, size_t end);
