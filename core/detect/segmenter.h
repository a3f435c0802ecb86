/* The rules for whistles and song: a state machine that opens, announces and closes candidates for
 * calls, on the evidence of each column from whistle.h or song.h. A call ends with a silence, or
 * with a stretch of nothing but echo that is followed by an attack. */
#pragma once
#include "core/detect/evidence.h"
#include "core/detect/findings.h"
#include "core/detect/method.h"
#include "core/spectrum/spectrogram.h"

struct segmenter;

struct segmenter *segmenter_create(const struct spectrogram *spectrogram,
                                   const struct detector_config *config, struct findings *findings);
void segmenter_destroy(struct segmenter *segmenter);

/* Makes the segmenter add its findings to another queue. */
void segmenter_report_to(struct segmenter *segmenter, struct findings *findings);

/* Returns segmenter_add and segmenter_finish as a method, which needs no destroying. */
struct detection_method segmenter_method(struct segmenter *segmenter);

/* Both take consecutive columns, and write their noise. The second does no more than that. After
 * COLUMN_OVERLONG the caller must restart, divide or ignore the sound. */
enum column_kind segmenter_add(struct segmenter *segmenter, const float *background,
                               uint64_t column);
void segmenter_set_noise(struct segmenter *segmenter, const float *background, uint64_t column);

/* Returns the evidence of the latest column. */
struct evidence segmenter_evidence(const struct segmenter *segmenter);

/* Returns the columns so far of the call that has been announced, or an empty span. */
struct span segmenter_open_call(const struct segmenter *segmenter);

/* Returns the first column of the sound that is going on, or if there is none the next column. */
uint64_t segmenter_sound_start(const struct segmenter *segmenter);

/* Retracts the sound that is going on. The next column to be given is this one, which may lie in
 * the past. */
void segmenter_restart(struct segmenter *segmenter, uint64_t column);

/* Ends the call at the sound's deepest dip, restarts there, and returns that column. It does
 * nothing and returns 0 if the sound has no dip or is no call. */
uint64_t segmenter_divide(struct segmenter *segmenter);

/* Retracts the sound that is going on, and waits for its end. */
void segmenter_ignore(struct segmenter *segmenter);

/* Reports the call that is still open, and restarts at column 0. */
void segmenter_finish(struct segmenter *segmenter);
