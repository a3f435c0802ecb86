/* Measures and labels the calls that a user has drawn, as a detected call is, and writes their
 * clips.
 */
#pragma once
#include "daemon/engine/engine.h"
#include "daemon/proofreading/recording_audio.h"

struct drawn_call {
    struct interval interval;
    const char *name;    /* may be NULL */
    bool is_users;       /* and not the detector's, of an earlier result */
    bool is_vouched_for; /* so that it counts even if it is nearest to a type that is rejected */
};

/* They are in order of onset. Adds them to the transaction and to the correction. */
bool measure_drawn_calls(struct engine *engine, struct database *database,
                         const struct stored_recording *recording, const struct drawn_call *calls,
                         size_t n_calls, struct correction *correction,
                         struct transaction *transaction, struct refusal *refusal);
