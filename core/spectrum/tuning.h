/* The constants of the rules for whistles, which were settled by trial. tuning.c gives each its
 * value and its reason. All are floats, so that `./run bench constants` can vary each in turn.
 *
 * An SNR is a ratio of power to the noise, 1 in plain noise. A share is a ratio of powers too. */
#pragma once

struct tuning {
    float echo_gap_extra_ms, echo_tail_ms, resume_ms;
    float line_smoothing, max_snr, min_line_snr, min_snr, min_restart_snr, min_lead_snr;
    float confirming_sum;
    float direct_share, attack_ratio;
    float tail_share, max_tail_snr, max_snr_deficit;
};

extern const struct tuning default_tuning;
