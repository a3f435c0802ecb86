/* Turns log odds that come late, and onsets that do not, into findings.
 *
 * An onset is announced at once, and the log odds then confirm or retract it. Only a call that had
 * no onset is announced late. Several onsets can be open, and each call answers the oldest. */
#pragma once
#include "core/detect/decoder.h"
#include "core/detect/findings.h"
#include "core/spectrum/spectrogram.h"

enum {
    MAX_OPEN_ONSETS = 128,
};

/* Set the first four, and then call reporter_restart. */
struct reporter {
    const struct spectrogram *spectrogram;
    struct findings *findings;
    size_t step_columns; /* So many columns share one value of the log odds. */
    size_t max_columns;  /* A longer sound is no call. */

    struct decoder decoder;
    uint64_t settled_until; /* No further call begins before this column. */
    struct open_onset {
        uint64_t id, column;
    } onsets[MAX_OPEN_ONSETS]; /* The oldest comes first. */
    size_t n_onsets;
};

/* Retracts every open onset. The next log odds are those of the step that holds this column. */
void reporter_restart(struct reporter *reporter, struct decoding decoding, uint64_t column);

/* Does nothing if the log odds have already passed this column. */
void reporter_announce(struct reporter *reporter, uint64_t column);

void reporter_add(struct reporter *reporter, float log_odds);

/* Returns the columns so far of the sound whose log odds are above 0, or an empty span. */
struct span reporter_open_sound(const struct reporter *reporter);

/* Reports these columns as a call. */
void reporter_add_call(struct reporter *reporter, struct span call);

/* Reports the call that is still open, and retracts the other onsets. */
void reporter_finish(struct reporter *reporter);
