#include "core/spectrum/tuning.h"

/* clang-format off */
const struct tuning default_tuning = {
    /* Whistles */
    /* Echo with no direct sound ends a call if it lasts this much longer than gap_ms. */
    .whistle.segmenting.echo_gap_extra_ms = 10,
    /* This much of the echo stays in the call, since a call that fades looks the same. */
    .whistle.segmenting.echo_tail_ms = 17,
    /* Direct sound that returns for this long without an attack is the same call, grown softer. */
    .whistle.segmenting.resume_ms = 10,
    /* The newest column's weight in a line's moving mean, which spans about the shortest call. */
    .whistle.line_smoothing = 0.125F,
    /* A column's SNR is capped at this, or one loud click would lift a whole line. */
    .whistle.max_snr = 12,
    /* Plain noise reaches this mean along a line about once an hour. */
    .whistle.min_line_snr = 3.3F,
    /* A column needs this SNR of its own to count as part of a line. */
    .whistle.min_snr = 4,
    /* A call needs this SNR to resume, or noise would extend it while its line is still high. */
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
    /* The cap on the deficit, in log2 of SNR, that a call must make up after weak columns. */
    .whistle.max_snr_deficit = 3,

    /* Song. A level is the band's mean SNR, in dB. */
    /* These three mean the same as for whistles. */
    .song.segmenting.echo_gap_extra_ms = 6,
    .song.segmenting.echo_tail_ms = 9.5F,
    .song.segmenting.resume_ms = 16,
    /* Plain noise stays below this level. */
    .song.min_level_db = 6.1F,
    /* The threshold is this far below the bird's mean level, above its breaths and its echo. */
    .song.depth_db = 23,
    /* The newest syllable's weight in the bird's mean level, which spans about one motif. */
    .song.louder_learning = 0.28F,
    .song.softer_learning = 0.1F,
    /* Only a syllable with these log odds is learned from, or one noise would let in the next. */
    .song.sure_log_odds = 2,
    /* This share of each bin's decaying peak is taken for echo, and subtracted. */
    .song.echo_share = 0.21F,
    /* Each bin's peak decays by this times the square of the room's fall, in dB/ms. In a dry room
     * the peak is gone at once, so dips within a syllable are not taken for echo. */
    .song.echo_decay = 0.14F,
    /* The room's fall is the fastest rate at which syllables end. At first, echo is assumed. */
    .song.first_fall_db_per_ms = 0.67F,
    /* One fast fall proves a dry room. A slower one may be the bird's own, and has this weight. */
    .song.slower_learning = 0.22F,
    /* A rise of this much out of echo begins a new syllable. */
    .song.attack_db = 3.1F,
    /* The notes of a trill are short, and so are their gaps: up to this much under gap_ms. */
    .song.short_note_ms = 80,
    .song.short_gap_less_ms = 4,
    /* A fading syllable is extended to fade_db below the threshold, by at most max_fade_ms. */
    .song.fade_db = 12,
    .song.max_fade_ms = 4,

    /* Song or cage noise, as log odds */
    .syllable.bias = -18.8F,
    /* Harmonics and tones keep their place from one moment to the next, and noise does not. */
    .syllable.coherence = 19.6F,
    /* A struck cage rings on unchanged, while a voice moves. */
    .syllable.ringing = -13.6F,
    /* This weight is per doubling of the duration. Pecks and hops are short. */
    .syllable.duration = 3.13F,
    /* This weight is per dB by which the sound is softer than the bird. */
    .syllable.softness = -0.0669F,
    /* This weight is per tenfold of power below the band. Wings and feet rumble; song does not. */
    .syllable.rumble = -0.332F,
    /* This weight is per dB at the top of the band, where a peck is as loud as anywhere. */
    .syllable.treble = -0.144F,
    /* This weight is per dB of the peak over the mean. A knock is all attack and decay. */
    .syllable.crest = -0.199F,
    /* A sound that closely follows a syllable is most often another syllable. */
    .syllable.in_bout = 1.27F,
};
/* clang-format on */
