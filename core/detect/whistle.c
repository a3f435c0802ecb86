#include "core/detect/whistle.h"

#include "core/detect/line_means.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    TONE_START_COLUMNS = 32,
    ECHO_REACH_BINS = 3,
    /* An attack is measured against the columns that lie between these distances back. */
    ATTACK_NEAREST_COLUMNS = 5,
    ATTACK_FARTHEST_COLUMNS = 24,
};

/* The call's remembered peak SNR is multiplied by this in each column. */
static const float peak_snr_decay = 0.98F;
/* A tone lasts through a silence if its bin keeps this SNR, and this share of its earlier SNR. */
static const float min_tone_snr = 2.2F;
static const float min_tone_share = 0.3F;

/* The echo of a steady whistle fades and returns in the same bins. It is taken to start at this
 * share of the whistle's peak there, and to keep this share in each column: 60 dB in 0.4 s. */
static const float late_echo_share = 0.15F;
static const float late_echo_decay = 0.983F;

/* Noise covers a ridge if it is so far above the background, and leaves it less than this SNR. */
static const float covering_factor = 4;
static const float covering_snr = 8;

struct whistle {
    const struct spectrogram *spectrogram;
    struct tuning tuning;
    struct line_means *line_means;
    size_t n_bins;
    float *scratch; /* It has a value for each bin of the band. */

    size_t ridge_bin;
    float direct_power; /* the ridge's peak since its latest attack */
    size_t n_unheard;
    float echo_power; /* a ridge below this, near direct_bin, is the echo of that whistle */
    size_t direct_bin;
    float peak_snr;
    float snr_deficit; /* log2 of the SNR that columns have lacked since the last voiced one */
};

struct whistle *whistle_create(const struct spectrogram *spectrogram,
                               const struct detector_config *config)
{
    struct whistle *self = NEW(struct whistle);
    self->spectrogram = spectrogram;
    self->tuning = *config->tuning;
    self->line_means = line_means_create(spectrogram, config, 1);
    self->n_bins = spectrogram->high_bin - spectrogram->low_bin;
    self->scratch = NEW_ROWS(self->n_bins);
    whistle_reset(self);
    return self;
}

void whistle_destroy(struct whistle *whistle)
{
    line_means_destroy(whistle->line_means);
    free(whistle->scratch);
    free(whistle);
}

void whistle_reset(struct whistle *whistle)
{
    whistle->peak_snr = whistle->direct_power = whistle->echo_power = 0;
    whistle_pass_quiet(whistle, 0);
}

void whistle_pass_quiet(struct whistle *whistle, uint64_t n_columns)
{
    line_means_reset(whistle->line_means);
    whistle->peak_snr *= powf(peak_snr_decay, (float)n_columns);
    whistle->echo_power *= powf(late_echo_decay, (float)n_columns);
    whistle->n_unheard += n_columns;
    whistle->snr_deficit = whistle->tuning.max_snr_deficit;
}

size_t whistle_lead_columns(const struct whistle *whistle)
{
    return line_means_lead_columns(whistle->line_means, whistle->ridge_bin);
}

/* A CUSUM test for the offset: a column is voiced only once its surplus of SNR has cancelled the
 * deficit of the weak ones before it. Without it, one peak of echo would lengthen the call. */
static bool update_voicing(struct whistle *self, float snr)
{
    const struct tuning *tuning = &self->tuning;
    self->peak_snr = larger(peak_snr_decay * self->peak_snr, snr);
    float needed =
        larger(tuning->min_snr, smaller(tuning->tail_share * self->peak_snr, tuning->max_tail_snr));
    float surplus = snr < tuning->min_snr ? -1 : quick_log2(snr / needed);
    self->snr_deficit = smaller(larger(self->snr_deficit - surplus, 0), tuning->max_snr_deficit);
    return self->snr_deficit == 0;
}

static bool is_attack(const struct whistle *self, uint64_t column, size_t bin)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    size_t place = spectrogram->low_bin + bin;
    struct column now = spectrogram_column(spectrogram, column);
    float ratio = self->tuning.attack_ratio;
    for (size_t back = ATTACK_NEAREST_COLUMNS; back <= ATTACK_FARTHEST_COLUMNS && back <= column;
         back++)
        if (now.power[place] <= ratio * spectrogram_column(spectrogram, column - back).power[place])
            return false;
    return now.power[place] > ratio * now.noise[place];
}

/* A ridge is direct sound while it moves into new bins or keeps its power. Echo does neither. */
static struct evidence judge_ridge(struct whistle *self, uint64_t column, struct ridge ridge)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    size_t bin = ridge.bin;
    float power =
        ridge.snr * spectrogram_column(spectrogram, column).noise[spectrogram->low_bin + bin];
    bool attack = is_attack(self, column, bin);
    bool is_fresh = attack || self->n_unheard > ATTACK_FARTHEST_COLUMNS;
    self->direct_power = is_fresh ? power : larger(self->direct_power, power);
    self->n_unheard = 0;
    bool is_near =
        bin + ECHO_REACH_BINS >= self->direct_bin && bin <= self->direct_bin + ECHO_REACH_BINS;
    if (is_near && power < self->echo_power)
        return (struct evidence){.heard = true};
    bool is_direct = power >= self->tuning.direct_share * self->direct_power;
    if (is_direct) {
        self->echo_power =
            larger(late_echo_share * power, is_near ? self->echo_power / late_echo_decay : 0);
        self->direct_bin = bin;
    }
    return (struct evidence){.heard = true, .direct = is_direct, .attack = attack, .power = power};
}

/* Returns the power up to which a burst of noise would hide the latest ridge, or 0 without one. */
static float covered_power(const struct whistle *self, const float *background, uint64_t column)
{
    size_t bin = self->spectrogram->low_bin + self->direct_bin;
    float noise = spectrogram_column(self->spectrogram, column).noise[bin];
    return noise > covering_factor * background[bin] ? covering_snr * noise : 0;
}

struct evidence whistle_evidence(struct whistle *whistle, const float *background, uint64_t column)
{
    const struct tuning *tuning = &whistle->tuning;
    struct ridge ridge = {0};
    if (line_means_add(whistle->line_means, background, column, tuning->min_line_snr))
        ridge = line_means_ridge(whistle->line_means, tuning->min_line_snr);
    float snr = ridge.snr;
    /* Lines stay high for a while after a call, so restarting needs a higher SNR. Otherwise a peak
     * of noise would extend the call. */
    if (whistle->snr_deficit == tuning->max_snr_deficit &&
        snr < smaller(tuning->min_restart_snr, whistle->peak_snr / 2))
        snr = 0;
    whistle->echo_power = late_echo_decay * whistle->echo_power + 1e-30F;
    bool voiced = update_voicing(whistle, snr);
    if (snr < tuning->min_snr) {
        whistle->n_unheard++;
        return (struct evidence){.covered_power = covered_power(whistle, background, column)};
    }
    struct evidence evidence = judge_ridge(whistle, column, ridge);
    evidence.voiced = voiced;
    evidence.snr = snr;
    evidence.confidence = (ridge.line_snr - tuning->min_line_snr) / tuning->confirming_sum;
    whistle->ridge_bin = ridge.bin;
    return evidence;
}

VECTORISED static const float *mean_snr(struct whistle *self, struct span span)
{
    size_t n_columns = span_length(span);
    float *restrict mean = memset(self->scratch, 0, self->n_bins * sizeof *mean);
    for (uint64_t column = span.first; column < span.end; column++) {
        struct column cells = spectrogram_column(self->spectrogram, column);
        const float *power = cells.power + self->spectrogram->low_bin;
        const float *noise = cells.noise + self->spectrogram->low_bin;
        for (size_t bin = 0; bin < self->n_bins; bin++)
            mean[bin] += power[bin] / (noise[bin] * (float)n_columns);
    }
    return mean;
}

bool whistle_is_tone(struct whistle *whistle, struct span call, struct span silence)
{
    /* Only the candidate's start is used, since real calls may later sound over the tone. */
    call.end = call.first + size_min(span_length(call), TONE_START_COLUMNS);
    const float *during = mean_snr(whistle, call);
    size_t bin = vector_peak(during, whistle->n_bins);
    float snr_during = during[bin];
    float snr_after = mean_snr(whistle, silence)[bin];
    return snr_after > larger(min_tone_snr, min_tone_share * snr_during);
}
