#include "core/spectrum/tuning.h"

/* clang-format off */
const struct tuning default_tuning = {
    /* Whistles */
    /* Echo with no direct sound ends a call if it lasts this much longer than gap_ms. */
    .whistle.segmenting.echo_gap_extra_ms = 10,
    /* So much of that echo stays in the call, since a call that fades looks the same. */
    .whistle.segmenting.echo_tail_ms = 17,
    /* Direct sound that returns for this long without an attack is the same call, grown softer. */
    .whistle.segmenting.resume_ms = 10,
    /* The newest column's weight in a line's mean, which so spans the shortest call. */
    .whistle.line_smoothing = 0.125F,
    /* What a column can add to a line, or one loud click would lift all of it. */
    .whistle.max_snr = 12,
    /* Plain noise reaches this mean along a line about once an hour. */
    .whistle.min_line_snr = 3.3F,
    /* For the column itself to count as part of that line. */
    .whistle.min_snr = 4,
    /* Lines stay high for a while after a call, when a peak of noise must not extend it. */
    .whistle.min_restart_snr = 7,
    /* The onset is traced back along the line for as long as its SNR averages this. */
    .whistle.min_lead_snr = 3,
    /* A call is announced when its line's excess over min_line_snr has added up to this. */
    .whistle.confirming_sum = 20,
    /* A ridge that stays in its bins is direct sound only while it keeps this share of its peak. */
    .whistle.direct_share = 0.24F,
    /* Echo never grows, so a ridge this much louder than its bins just were is new sound. */
    .whistle.attack_ratio = 4,
    /* The offset's threshold is this share of the call's peak SNR, up to a limit. */
    .whistle.tail_share = 0.1F,
    .whistle.max_tail_snr = 9,
    /* In log2 of SNR: the most that weak columns can owe before the call goes on. */
    .whistle.max_snr_deficit = 3,

    /* Song. A level is the band's mean SNR, in dB. */
    /* As for whistles. */
    .song.segmenting.echo_gap_extra_ms = 6,
    .song.segmenting.echo_tail_ms = 9.5F,
    .song.segmenting.resume_ms = 16,
    /* Plain noise stays below this level. */
    .song.min_level_db = 6.1F,
    /* The threshold is this far below the bird's mean level, above its breaths and its echo. */
    .song.depth_db = 23,
    /* The newest syllable's weight in that mean, which so spans about one motif. */
    .song.louder_learning = 0.28F,
    .song.softer_learning = 0.1F,
    /* A less sure syllable teaches nothing, or one noise would open the way for the next. */
    .song.sure_log_odds = 2,
    /* This share of each bin's decaying peak is taken for echo, and subtracted. */
    .song.echo_share = 0.21F,
    /* That peak decays by this times the square of the room's fall, in dB/ms. In a dry room it is
     * gone at once, and dips within a syllable are left alone. */
    .song.echo_decay = 0.14F,
    /* The room's fall is the fastest with which syllables end. At first a hard room is assumed. */
    .song.first_fall_db_per_ms = 0.67F,
    /* One fast fall proves a dry room. A slower one may be the bird's own, and has this weight. */
    .song.slower_learning = 0.22F,
    /* A rise of so much out of echo begins a syllable. */
    .song.attack_db = 3.1F,
    /* The notes of a trill are short, and so are their gaps: up to this much under gap_ms. */
    .song.short_note_ms = 80,
    .song.short_gap_less_ms = 4,
    /* A syllable that fades is followed this far below the threshold, for at most so long. */
    .song.fade_db = 12,
    .song.max_fade_ms = 4,

    /* Song or cage noise, as log odds */
    .syllable.bias = -18.8F,
    /* Harmonics and tones keep their place from one moment to the next, and noise does not. */
    .syllable.coherence = 19.6F,
    /* But a struck cage rings on unchanged, while a voice moves. */
    .syllable.ringing = -13.6F,
    /* For each doubling: pecks and hops are short. */
    .syllable.duration = 3.13F,
    /* For each dB below the bird's level. */
    .syllable.softness = -0.0669F,
    /* For each tenfold of power below the band: wings and feet have it, and song does not. */
    .syllable.rumble = -0.332F,
    /* For each dB at the top of the band: a peck is as loud there as anywhere. */
    .syllable.treble = -0.144F,
    /* For each dB of the peak over the mean: a knock is all attack and decay. */
    .syllable.crest = -0.199F,
    /* What follows a syllable closely is most often another. */
    .syllable.in_bout = 1.27F,
};
/* clang-format on */
