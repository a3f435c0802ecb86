/* Finds a group of like calls that a cage has hardly made before, by a nearest-neighbour scan of
 * their measures. It needs no dictionary, since one gives a new type its label only after hundreds
 * of calls, and may have had that type from another cage all along. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    N_CALL_FEATURES = 8,
    MIN_NEW_CALLS = 32,
};

/* The last four are NaN for a rodent's call. */
struct call_measures {
    double duration_ms, median_hz, start_hz, end_hz, min_hz, max_hz, sinuosity;
    double mean_frequency_hz, wiener_entropy, fm_deg, goodness_of_pitch;
};

struct described_call {
    uint64_t id;
    double time_s;
    float duration_ms, pitch_hz;
    float features[N_CALL_FEATURES]; /* A difference of 1 is plain to see in a spectrogram. */
};

struct described_call describe_call(uint64_t id, double time_s,
                                    const struct call_measures *measures);

/* The calls are in order of time. */
struct described_calls {
    struct described_call *items;
    size_t n, capacity;
};

void described_calls_add(struct described_calls *calls, const struct described_call *call);

struct novelty_search {
    const struct described_calls *past;   /* It may be a sample. */
    const struct described_calls *told;   /* Groups around these calls have been told already. */
    const struct described_calls *recent; /* Groups are sought among these. */
    size_t first_unseen;                  /* Earlier recent calls have been tried as centres. */
};

/* Returns the recent calls of the largest such group, which the caller frees; or none. It writes
 * how many of the `past` calls are like them. */
struct described_calls novelty_find(const struct novelty_search *search, size_t *n_past_alike);
