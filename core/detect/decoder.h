/* Turns the log odds of successive steps into calls. A call begins and ends where the log odds
 * cross zero, which is interpolated between steps. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* These limits are learned with the network. gap and min_length are in steps. */
struct decoding {
    float gap; /* a shorter silence does not end a call */
    float min_length;
    float min_evidence; /* the sum of a call's log odds, each counted up to a limit */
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
};

struct decoder decoder_start(struct decoding decoding);

/* Takes the next step's log odds. Returns true if a call has ended, with its span in *call. */
bool decoder_add(struct decoder *decoder, float log_odds, struct step_span *call);

/* Whether the open sound already has the length and the evidence to count as a call. */
bool decoder_is_sure(const struct decoder *decoder);
