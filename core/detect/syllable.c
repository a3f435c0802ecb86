#include "core/detect/syllable.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    /* Spectra are compared this many columns apart. At RINGING_LAG, windows no longer overlap. */
    COHERENCE_LAG = 2,
    RINGING_LAG = 6,
    N_ROWS = RINGING_LAG + 1,
    MAX_SHIFT_BINS = 2,
    ENVELOPE_REACH_BINS = 3, /* the spectrum's envelope is its mean over about 1 kHz */
    MARGIN_BINS = 8,
    RUMBLE_BINS = 2,
    TREBLE_PARTS = 5, /* the treble is the top fifth of the band */
};
static const double preset_min_duration_ms = 8;
/* Features are clamped to these limits, beyond which they tell nothing more. */
static const float min_duration_ms = 12;
static const float max_duration_ms = 45;
static const float max_softness_db = 25;
static const float min_treble_db = -20;
static const float max_crest_db = 20;
static const float min_rumble_share = 1e-4F;
/* This is added to every sound's softness. Until the bird is heard, it is the whole softness. */
static const float unknown_softness_db = 5;

struct column_features {
    float level_db, amplitude;
    float coherence, ringing, treble_db;
    float rumble_power, band_power;
};

struct syllable {
    float coherence, ringing, log2_duration_ms, softness_db, log10_rumble_share, treble_db,
        crest_db;
};

struct syllable_features {
    const struct spectrogram *spectrogram;
    size_t n_bins, row_bins;
    float *log_snr;
    float *fine; /* a row for each of the latest columns: see find_fine_structure */
    struct column_features *columns;
};

struct syllable_features *syllable_features_create(const struct spectrogram *spectrogram)
{
    struct syllable_features *self = NEW(struct syllable_features);
    self->spectrogram = spectrogram;
    self->n_bins = spectrogram->high_bin - spectrogram->low_bin;
    self->row_bins = MARGIN_BINS + self->n_bins + MARGIN_BINS;
    self->log_snr = NEW_ROWS(self->row_bins);
    self->fine = NEW_ROWS(N_ROWS * self->row_bins);
    self->columns = NEW_ARRAY(struct column_features, spectrogram->kept_columns);
    return self;
}

void syllable_features_destroy(struct syllable_features *features)
{
    free(features->log_snr);
    free(features->fine);
    free(features->columns);
    free(features);
}

static float *fine_of(const struct syllable_features *self, uint64_t column, size_t back)
{
    return self->fine + (column + N_ROWS - back) % N_ROWS * self->row_bins + MARGIN_BINS;
}

static struct column_features *features_of(const struct syllable_features *self, uint64_t column)
{
    return &self->columns[column % self->spectrogram->kept_columns];
}

/* The log spectrum less its envelope, which leaves the harmonics, scaled to unit length. */
VECTORISED static void find_fine_structure(const struct syllable_features *self, const float *snr,
                                           float *fine)
{
    size_t n_bins = self->n_bins;
    float *log_snr = self->log_snr + MARGIN_BINS;
    for (size_t bin = 0; bin < n_bins; bin++)
        log_snr[bin] = quick_log2(1 + snr[bin]);
    for (size_t beyond = 1; beyond <= ENVELOPE_REACH_BINS; beyond++) {
        *(log_snr - beyond) = log_snr[size_min(beyond, n_bins) - 1];
        log_snr[n_bins - 1 + beyond] = log_snr[size_less(n_bins, beyond)];
    }
    for (size_t bin = 0; bin < n_bins; bin++) {
        float sum = 0;
        for (int near = -ENVELOPE_REACH_BINS; near <= ENVELOPE_REACH_BINS; near++)
            sum += (log_snr + near)[bin];
        fine[bin] = log_snr[bin] - sum / (2 * ENVELOPE_REACH_BINS + 1);
    }
    vector_normalise(fine, n_bins);
}

void syllable_features_add(struct syllable_features *features, uint64_t column, const float *snr,
                           float level_db)
{
    const struct spectrogram *spectrogram = features->spectrogram;
    size_t n_bins = features->n_bins;
    struct column_features *now = features_of(features, column);
    float *fine = fine_of(features, column, 0);
    *now = (struct column_features){.level_db = level_db};
    if (!snr) {
        memset(fine, 0, n_bins * sizeof *fine);
        return;
    }
    find_fine_structure(features, snr + spectrogram->low_bin, fine);
    now->amplitude = (float)db_to_power(level_db / 2);
    size_t n_treble = size_max(1, n_bins / TREBLE_PARTS);
    float treble_snr =
        vector_sum(snr + spectrogram->high_bin - n_treble, n_treble) / (float)n_treble;
    now->treble_db = (float)power_to_db(treble_snr) - level_db;
    now->coherence = vector_dot(fine, fine_of(features, column, COHERENCE_LAG), n_bins);
    for (int shift = -MAX_SHIFT_BINS; shift <= MAX_SHIFT_BINS; shift++)
        now->ringing = larger(
            now->ringing, vector_dot(fine, fine_of(features, column, RINGING_LAG) + shift, n_bins));
    /* Rumble is the power below about 400 Hz. DC and hum are steady, so are subtracted as noise. */
    struct column cells = spectrogram_column(spectrogram, column);
    for (size_t bin = 1; bin <= RUMBLE_BINS; bin++)
        now->rumble_power += cells.power[bin] - cells.noise[bin];
    now->band_power = vector_sum(cells.power + spectrogram->low_bin, n_bins);
}

/* Computes a sound's features. Coherence, ringing and treble are means weighted by amplitude. They
 * skip the first columns, whose lagged partners lie before the sound. */
static struct syllable describe(const struct syllable_features *features, struct span sound,
                                struct syllable_context context)
{
    struct column_features sum = {.amplitude = 1e-9F, .band_power = 1e-30F};
    float ringing_weight = 1e-9F;
    float peak_db = 0;
    for (uint64_t column = sound.first; column < sound.end; column++) {
        const struct column_features *one = features_of(features, column);
        peak_db = larger(peak_db, one->level_db);
        sum.level_db += positive_part(one->level_db);
        sum.rumble_power += one->rumble_power;
        sum.band_power += one->band_power;
        if (column < sound.first + COHERENCE_LAG)
            continue;
        sum.amplitude += one->amplitude;
        sum.coherence += one->amplitude * one->coherence;
        sum.treble_db += one->amplitude * one->treble_db;
        if (column < sound.first + RINGING_LAG)
            continue;
        ringing_weight += one->amplitude;
        sum.ringing += one->amplitude * one->ringing;
    }
    double duration_ms = (double)span_length(sound) * features->spectrogram->hop_ms;
    /* A user who asks for shorter syllables than the preset does makes shortness count for less. */
    double stretch = fmax(1, preset_min_duration_ms / context.min_duration_ms);
    float below_bird_db = context.bird_db > 0 ? context.bird_db - peak_db : 0;
    return (struct syllable){
        .coherence = sum.coherence / sum.amplitude,
        .ringing = sum.ringing / ringing_weight,
        .log2_duration_ms =
            (float)log2(fmin(stretch * fmax(duration_ms, min_duration_ms), max_duration_ms)),
        .softness_db = (float)clamp(below_bird_db + unknown_softness_db, 0, max_softness_db),
        .log10_rumble_share = log10f(larger(sum.rumble_power / sum.band_power, min_rumble_share)),
        .treble_db = larger(sum.treble_db / sum.amplitude, min_treble_db),
        .crest_db = smaller(peak_db - sum.level_db / (float)span_length(sound), max_crest_db),
    };
}

float syllable_log_odds(const struct syllable_features *features, struct span sound,
                        struct syllable_context context, const struct syllable_tuning *weights)
{
    struct syllable syllable = describe(features, sound, context);
    return weights->bias + weights->coherence * syllable.coherence +
           weights->ringing * syllable.ringing + weights->duration * syllable.log2_duration_ms +
           weights->softness * syllable.softness_db +
           weights->rumble * syllable.log10_rumble_share + weights->treble * syllable.treble_db +
           weights->crest * syllable.crest_db + (context.is_in_bout ? weights->in_bout : 0);
}
