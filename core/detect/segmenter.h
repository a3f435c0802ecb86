/* The state machine that opens, announces and closes candidates for calls, on the evidence of each
 * column from whistle.h or song.h. A call ends with a silence, or with a stretch of nothing but
 * echo that is followed by an attack. */
#pragma once
#include "core/detect/evidence.h"
#include "core/spectrum/spectrogram.h"

struct segmenter;

/* Every onset is followed by one call or one retract. */
struct segmenter_listener {
    void (*onset)(void *user, uint64_t column);
    void (*retract)(void *user);
    void (*call)(void *user, struct span span);
    void *user;
};

struct segmenter *segmenter_create(const struct spectrogram *spectrogram,
                                   const struct detector_config *config,
                                   struct segmenter_listener listener);
void segmenter_destroy(struct segmenter *segmenter);

enum column_kind {
    COLUMN_BACKGROUND,
    COLUMN_SOUND,
    COLUMN_OVERLONG, /* the sound has just outlasted max_duration_ms: restart, divide or ignore it
                      */
    COLUMN_IGNORED,
};

/* Both take consecutive columns, and write their noise. The second does no more. */
enum column_kind segmenter_add(struct segmenter *segmenter, const float *background,
                               uint64_t column);
void segmenter_set_noise(struct segmenter *segmenter, const float *background, uint64_t column);

/* Of the latest column. */
struct evidence segmenter_evidence(const struct segmenter *segmenter);
/* So far, of a call that has been announced; otherwise empty. */
struct span segmenter_open_call(const struct segmenter *segmenter);

/* The first column of the sound that is going on, or if there is none the next column. */
uint64_t segmenter_sound_start(const struct segmenter *segmenter);

/* Retracts that sound. The next column to be given is this one, which may lie in the past. */
void segmenter_restart(struct segmenter *segmenter, uint64_t column);

/* Ends the call at the sound's deepest dip, and restarts there. Returns that column; or 0, having
 * done nothing, if it has no dip or is no call. */
uint64_t segmenter_divide(struct segmenter *segmenter);

/* Retracts the sound, and waits for its end. */
void segmenter_ignore(struct segmenter *segmenter);

/* Reports the call that is still open. */
void segmenter_finish(struct segmenter *segmenter);
