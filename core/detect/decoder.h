/* Turns the log odds of one step after another into calls. Boundaries lie where the odds cross
 * even, between steps. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Learned with the network. All but the last are in steps. */
struct decoding {
    float gap; /* a shorter silence does not end a call */
    float min_length;
    float min_evidence; /* the sum of a call's log odds, each counted up to a limit */
};

/* In steps. Step n reaches from n to n + 1. */
struct step_span {
    double from, to;
};

struct decoder {
    struct decoding decoding;
    uint64_t next_step;
    bool is_open;
    struct step_span span; /* so far */
    float evidence, last_log_odds;
};

struct decoder decoder_start(struct decoding decoding);

/* Returns whether a call has ended, whose span it writes. */
bool decoder_add(struct decoder *decoder, float log_odds, struct step_span *call);

/* Whether what is open will be a call, however it goes on. */
bool decoder_is_sure(const struct decoder *decoder);
