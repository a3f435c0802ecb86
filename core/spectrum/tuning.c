#include "core/spectrum/tuning.h"

/* clang-format off */
const struct tuning default_tuning = {
    /* Echo with no direct sound ends a call if it lasts this much longer than gap_ms. */
    .echo_gap_extra_ms = 10,
    /* This much of the echo stays in the call, since a call that fades looks the same. */
    .echo_tail_ms = 17,
    /* Direct sound that returns for this long without an attack is the same call, grown softer. */
    .resume_ms = 10,
    /* The newest column's weight in a line's moving mean, which spans about the shortest call. */
    .line_smoothing = 0.125F,
    /* A column's SNR is capped at this, or one loud click would lift a whole line. */
    .max_snr = 12,
    /* Plain noise reaches this mean along a line about once an hour. */
    .min_line_snr = 3.3F,
    /* A column needs this SNR of its own to count as part of a line. */
    .min_snr = 4,
    /* A call needs this SNR to resume, or noise would extend it while its line is still high. */
    .min_restart_snr = 7,
    /* The onset is traced back along the line for as long as its SNR averages this. */
    .min_lead_snr = 3,
    /* A call is announced when its line's excess over min_line_snr has added up to this. */
    .confirming_sum = 20,
    /* A ridge that stays in its bins is direct sound only while it keeps this share of its peak. */
    .direct_share = 0.24F,
    /* Echo never grows, so a ridge this much louder than its bins just were is new sound. */
    .attack_ratio = 4,
    /* The offset's threshold is this share of the call's peak SNR, up to a limit. */
    .tail_share = 0.1F,
    .max_tail_snr = 9,
    /* The cap on the deficit, in log2 of SNR, that a call must make up after weak columns. */
    .max_snr_deficit = 3,
};
/* clang-format on */
