/* Keeps neighbours' calls out of one microphone's detector. Use from one thread at a time.
 *
 * The first copy from a neighbour is recognised by its contour (copy_match.h), which shows how the
 * two are coupled. From then on that neighbour's sound is masked before it is searched
 * (leak_mask.h), and each of its calls that was audible is reported as overheard (overheard.h).
 * Microphones that have never heard each other cost each other almost nothing. */
#pragma once
#include "core/listen/rack.h"

enum {
    MAX_CROSSTALK_WAIT_MS = 200, /* of audio; the spectrogram must keep this much more */
    MAX_COUPLINGS = 24,
};

struct overheard {
    const struct microphone *from;
    uint64_t from_call; /* as its log has it */
    float down_db;
};

struct heard_neighbour {
    const struct microphone *microphone;
    float down_db;
    uint64_t n_calls;
};

struct crosstalk;

struct crosstalk *crosstalk_create(const struct rack *rack, const struct microphone *microphone,
                                   const struct spectrogram *spectrogram,
                                   const struct detector_config *config);
/* Accepts NULL. */
void crosstalk_destroy(struct crosstalk *crosstalk);

/* Before each push. `origin_s` is the time of column 0 on the rack's clock. `now_s` is on any
 * steady clock; a neighbour that is late by it is not waited for. */
void crosstalk_set_times(struct crosstalk *crosstalk, double origin_s, double now_s);

/* Tells the neighbours of the spectrogram's new columns. */
void crosstalk_publish(struct crosstalk *crosstalk, const float *noise_floor);

/* Masks columns as far as the neighbours have got, or with `is_last` all. Returns the first in
 * which it has masked a sound, or UINT64_MAX. */
uint64_t crosstalk_mask(struct crosstalk *crosstalk, bool is_last);

/* The end of the columns that may be searched. With `may_run_ahead` that is a little beyond those
 * that are masked, for a caller that will search again if a mask turns up. */
uint64_t crosstalk_searchable_end(const struct crosstalk *crosstalk, bool may_run_ahead);

/* Good until the next call. */
const float *crosstalk_background(struct crosstalk *crosstalk, const float *background,
                                  uint64_t column);
bool crosstalk_has_masked_sound(const struct crosstalk *crosstalk, uint64_t column);

enum recognition {
    NO_COPY,
    HOLDS_COPY,
    IS_COPY,
};

/* Of a call that no mask has hidden. Unless there is no copy, columns from its start on will be
 * masked again. */
enum recognition crosstalk_recognise(struct crosstalk *crosstalk, const struct squeak_call *call,
                                     struct span span);

/* The next copy of a neighbour's finished call, which the caller owns; or NULL. `first_frame` is
 * that of column 0. */
struct squeak_call *crosstalk_next_overheard(struct crosstalk *crosstalk, uint64_t first_frame,
                                             bool is_last, struct overheard *overheard);

/* After the spectrogram has been reset. */
void crosstalk_restart(struct crosstalk *crosstalk);

/* Writes up to MAX_COUPLINGS, and returns how many. */
size_t crosstalk_neighbours(const struct crosstalk *crosstalk, struct heard_neighbour *neighbours);
