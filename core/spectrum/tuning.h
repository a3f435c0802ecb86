/* The detector's constants that were settled by trial, and not derived. tuning.c gives each its
 * value and its reason. All are floats, so that `./run bench constants` can vary each in turn.
 *
 * An SNR is a ratio of power to the noise, 1 in plain noise. A share is a ratio of powers too. */
#pragma once

struct segmenting_tuning {
    float echo_gap_extra_ms, echo_tail_ms, resume_ms;
};

struct whistle_tuning {
    struct segmenting_tuning segmenting;
    float line_smoothing, max_snr, min_line_snr, min_snr, min_restart_snr, min_lead_snr;
    float confirming_sum;
    float direct_share, attack_ratio;
    float tail_share, max_tail_snr, max_snr_deficit;
};

struct song_tuning {
    struct segmenting_tuning segmenting;
    float min_level_db, depth_db, louder_learning, softer_learning, sure_log_odds;
    float echo_share, echo_decay, first_fall_db_per_ms, slower_learning;
    float attack_db;
    float short_note_ms, short_gap_less_ms;
    float fade_db, max_fade_ms;
};

/* The weights of a logistic regression: see syllable.h. */
struct syllable_tuning {
    float bias, coherence, ringing, duration, softness, rumble, treble, crest, in_bout;
};

struct tuning {
    struct whistle_tuning whistle;
    struct song_tuning song;
    struct syllable_tuning syllable;
};

extern const struct tuning default_tuning;
