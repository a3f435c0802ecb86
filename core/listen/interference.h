/* The step that keeps equipment out of the calls. It turns down a call that is a ping or lies on a
 * line, and takes back the latest calls once they turn out to have been such. */
#pragma once
#include "core/detect/findings.h"
#include "core/listen/pings.h"
#include "core/spectrum/lines.h"

enum {
    MAX_RECENT_CALLS = 16,
};

/* It starts as all zeros, but for the first three fields. */
struct interference {
    struct lines *lines;
    const struct spectrogram *spectrogram;
    enum call_kind kind;
    struct pings pings;
    struct recent_call {
        uint64_t onset_frame;
        struct narrow_sound sound; /* It is all zeros in an empty place. */
    } recent[MAX_RECENT_CALLS];
    size_t n_calls;
};

/* Returns whether the call is interference. It may add SQUEAK_INTERFERENCE for earlier calls, which
 * names them by their onset_frame alone. */
bool interference_explains(struct interference *self, const struct squeak_call *call,
                           uint64_t first_column, struct findings *findings);

/* Takes back the latest calls that a new line explains. */
void interference_note_new_line(struct interference *self, struct findings *findings);

/* Forgets the latest calls, whose columns mean nothing once the spectrogram has been reset. */
void interference_restart(struct interference *self);
