/* Keeps squeakd's own playback out of one microphone's calls.
 *
 * The detector is given the background in place of the columns that hold playback, and that time is
 * inaudible. A call that was sounding ends there, and is marked as cut short. One that comes out
 * from under the playback has lost its start, and is no call. The neighbours in a rack have been
 * shown the true sound by then, and so can tell that they overheard it. */
#pragma once
#include "core/measure/call.h"

enum {
    /* A call is judged this many playbacks after it began at most. */
    REMEMBERED_PLAYBACKS = 4,
};

/* Set the first. The rest start as zeros. */
struct playback {
    const struct spectrogram *spectrogram;
    struct squeak_segment frames[REMEMBERED_PLAYBACKS]; /* The latest comes first. */
    bool is_on;                                         /* The latest column was in deaf frames. */
    bool is_expected;           /* No column has passed the deaf frames of the latest playback. */
    struct squeak_segment deaf; /* These are the latest deaf frames that a column has reached. */
};

void playback_expect(struct playback *playback, struct squeak_segment frames);

/* Takes each column before it is searched, and returns whether it holds playback. */
bool playback_reaches(struct playback *playback, uint64_t column);

/* Returns whether a sound that seems to begin at this frame may have begun under playback. */
bool playback_hides(const struct playback *playback, uint64_t onset_frame);

/* Marks the call as cut short or as an artefact, if playback touches it. */
void playback_mark_call(const struct playback *playback, struct squeak_call *call);
