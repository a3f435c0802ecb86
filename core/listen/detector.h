/* Finds calls in one channel of audio, causally. It keeps the background (noise_floor.h and
 * lines.h), has segmenter.h search each column against it, and describes what that finds. Use from
 * one thread at a time.
 *
 * How the stream is cut into pushes never changes the result. The first max_duration_ms are held
 * back to learn the noise floor, and then searched like the rest. */
#pragma once
#include "core/detect/cues.h"
#include "core/listen/crosstalk.h"
#include "core/measure/call.h"
#include "core/spectrum/detector_config.h"
#include "core/spectrum/noise_floor.h"
#include "core/spectrum/strip.h"
#include "core/stats/matching.h"

#include <stddef.h>
#include <stdint.h>

struct detector;

/* Called from inside push and finish. Every onset is followed by one call or one retract. With a
 * model several can be open, and each of those answers the oldest. */
struct detector_listener {
    void (*onset)(void *user, uint64_t frame);
    void (*retract)(void *user);
    void (*call)(void *user, struct squeak_call *call); /* the listener now owns the call */
    /* The call of this onset, one of the latest, has turned out to be a ping or part of a line. */
    void (*interference)(void *user, uint64_t onset_frame);
    /* Noise has been hiding calls since this frame, or has ceased to. The search goes on meanwhile.
     */
    void (*masked)(void *user, bool is_masked, uint64_t since_frame);
    /* In a rack: the copy of a neighbour's call, which had no onset. The listener now owns it. */
    void (*overheard)(void *user, struct squeak_call *call, struct overheard overheard);
    void (*step)(void *user, struct cues cues); /* each in turn, to train on; may be NULL */
    void *user;
};

struct segment {
    uint64_t onset_frame, offset_frame;
};

/* With its frames counted from this one. It is never empty. */
struct segment segment_of(struct interval interval, uint32_t rate_hz, uint64_t first_frame);

/* The config must fit the rate: see detector_fits_rate. */
struct detector *detector_create(const struct detector_config *config, uint32_t rate_hz,
                                 struct detector_listener listener);
/* The same for a microphone that may hear others' animals; see crosstalk.h. Its results then depend
 * on how far its neighbours have got at each push. */
struct detector *detector_create_in_rack(const struct detector_config *config, uint32_t rate_hz,
                                         struct detector_listener listener, const struct rack *rack,
                                         const struct microphone *microphone);
void detector_destroy(struct detector *detector);

/* Describes these segments instead of searching. They are borrowed, in order of onset, and none
 * is longer than max_duration_ms. Call before the first push. */
void detector_use_segments(struct detector *detector, const struct segment *segments, size_t count);

/* Copies its columns from this spectrogram instead of computing them. That has the same config and
 * rate, and is fed every sample before the detector is, with no gap. Call before the first push. */
void detector_use_precomputed(struct detector *detector, const struct spectrogram *precomputed);

/* The samples are not cut off at full scale, so noise near that is not for that reason masking. */
void detector_note_headroom(struct detector *detector);

const struct spectrogram *detector_spectrogram(const struct detector *detector);

/* NULL until the noise floor has been learned. */
const struct noise_floor *detector_noise_floor(const struct detector *detector);

/* The input has been faulty, so what was heard is no measure of how quiet the room is. */
void detector_forget_quiet(struct detector *detector);

/* Draws the next strip of the spectrogram after column *drawn_until, and moves that on; or skips
 * to the present if that column is long gone. Returns false if there is not yet a whole strip. */
bool detector_draw_strip(const struct detector *detector, uint64_t *drawn_until,
                         struct strip *strip);

/* Before each push: the time of this frame on the rack's clock, and the present on a steady one. */
void detector_set_times(struct detector *detector, uint64_t frame, double time_s, double now_s);
/* NULL outside a rack. */
const struct crosstalk *detector_crosstalk(const struct detector *detector);

/* Samples are finite, and full scale is 1. */
void detector_push(struct detector *detector, const float *samples, size_t n_frames);

/* At the end of a rack's audio, all its detectors take each of these steps before any takes the
 * next, and then they finish. That way each knows what the others heard last. */
enum winding_step {
    WIND_UP_BACKGROUND,
    WIND_UP_CALLS,
    N_WINDING_STEPS,
};
void detector_wind_up(struct detector *detector, enum winding_step step);

/* At the end of the audio or before a gap: reports what is still open. Only the noise floor is
 * kept, and the next sample pushed is number next_frame. */
void detector_finish(struct detector *detector, uint64_t next_frame);
