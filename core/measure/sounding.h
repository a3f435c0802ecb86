/* Measures a call that has not ended, by the methods that measure whole calls. */
#pragma once
#include "core/measure/call_start.h"

struct pitch_and_level {
    float pitch_hz; /* It is NaN if there is no whistle, or no fundamental. */
    float level_dbfs;
};

/* Measures the end of the span, which is the call so far. */
struct pitch_and_level sounding_measure(const struct detector_config *config,
                                        const struct spectrogram *spectrogram, struct span span);

/* Adds the steps that the span now covers. Returns whether there were any. */
bool sounding_extend_start(const struct detector_config *config,
                           const struct spectrogram *spectrogram, struct span span,
                           struct squeak_start *start);

/* A syllable that begins softly is announced some milliseconds after it began. This returns the
 * column in which the level began to rise. */
uint64_t sounding_trace_onset(const struct spectrogram *spectrogram, uint64_t announced);
