/* Turns a series of log odds into calls. A call begins and ends where the log odds cross zero,
 * which is interpolated. A step here is one item of the series, and so for the network it is a
 * tick. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* These are the log odds of a step that is plainly in no call. */
#define QUIET_LOG_ODDS (-8.0F)

/* The gap and min_length are in steps. */
struct decoding {
    float gap; /* a shorter silence does not end a call */
    float min_length;
    float min_evidence; /* the sum of a call's log odds, each counted up to a limit */
    /* A step of silence then counts for half a step if it is doubtful, and up to two if it is sure.
     * That parts syllables at a brief, clean gap, and not at a longer dip. */
    bool weighs_silence;
};

/* A stretch of time in fractional steps. Step n reaches from n to n + 1. */
struct step_span {
    double from, to;
};

struct decoder {
    struct decoding decoding;
    uint64_t next_step;
    bool is_open;
    struct step_span span; /* of the open sound, so far */
    float evidence, last_log_odds;
    double extra_silence; /* Weighing adds so many steps to the silence since span.to. */
};

struct decoder decoder_start(struct decoding decoding);

/* Takes the next step's log odds. Returns true if a call has ended, with its span in *call. */
bool decoder_add(struct decoder *decoder, float log_odds, struct step_span *call);

/* Whether the open sound already has the length and the evidence to count as a call. */
bool decoder_is_sure(const struct decoder *decoder);
