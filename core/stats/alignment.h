/* Aligns two instruments' clocks by the pulses that both have noted. Either may have missed some,
 * and their rates may differ and drift. All times are in seconds, and lists are in rising order. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum {
    MIN_ALIGNED_PULSES = 2,
    MAX_CLOCK_SPANS = 500,
};

struct pulse_train {
    const double *times_s;
    size_t n;
};

/* From from_s to to_s of ours, their clock reads clock_s + rate * (t - from_s). */
struct clock_span {
    double from_s, to_s, clock_s, rate;
};

enum alignment_outcome {
    ALIGNED,
    NOT_ALIKE,
    AMBIGUOUS, /* the pulses are too regular to tell which is which */
};

struct alignment {
    enum alignment_outcome outcome;
    struct clock_span spans[MAX_CLOCK_SPANS];
    bool is_regular; /* so that the pulses themselves did not show which is which */
    size_t n_spans, n_paired;
    double rate, worst_error_s; /* of their clock over ours; and of any pair */
};

/* `near_s` is roughly their time at our first pulse, or NaN. Regular pulses need it. */
void align_pulses(struct pulse_train ours, struct pulse_train theirs, double near_s,
                  struct alignment *alignment);

/* Our time at this one of theirs; NaN beyond the spans. */
double alignment_our_time_s(const struct alignment *alignment, double their_s);
