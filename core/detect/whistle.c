#include "core/detect/whistle.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/spectrum/broadband.h"

#include <stdlib.h>

enum {
    MAX_SLOPE = 4, /* in bins per column, each about 1 kHz/ms */
    N_SLOPES = 2 * MAX_SLOPE + 1,
    MARGIN_BINS = 16,  /* one vector of line means */
    FULL_LINE = 32000, /* the fixed-point value of a line whose mean is max_snr */
    HISTORY_COLUMNS = 32,
    ECHO_REACH_BINS = 3,
    /* An attack is measured against the columns that lie between these distances back. */
    ATTACK_NEAREST_COLUMNS = 5,
    ATTACK_FARTHEST_COLUMNS = 24,
};

/* The call's remembered peak SNR is multiplied by this in each column. */
static const float peak_snr_decay = 0.98F;
/* Tracing an onset back stops below this share of its SNR: the rest is the last call's echo. */
static const float min_lead_share = 0.01F;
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

/* Rows cover the band, with a margin on both sides. */
struct whistle {
    const struct spectrogram *spectrogram;
    struct tuning tuning;
    struct broadband *broadband;
    size_t n_bins, row_bins;
    size_t n_line_bins; /* n_bins, rounded up to whole vectors */
    float sensitivity;
    float *scratch; /* one row */
    float *snr;     /* a row for each remembered column */
    /* The lines' mean SNRs are 16-bit fixed point, so a vector holds twice as many as of floats. */
    int16_t *lines; /* a row for each slope, for even columns and for odd */

    int16_t *best_line; /* the highest mean of any line through each bin */
    size_t ridge_bin;
    float line_scale;
    float direct_power; /* the ridge's peak since its latest attack */
    size_t n_unheard;
    float echo_power; /* a ridge below this, near direct_bin, is the echo of that whistle */
    size_t direct_bin;
    float peak_snr;
    float snr_deficit; /* log2 of the SNR that columns have lacked since the last voiced one */
};

static float *row(const struct whistle *self, float *rows, size_t index)
{
    return rows + index * self->row_bins + MARGIN_BINS;
}

static float *snr_of(const struct whistle *self, uint64_t column)
{
    return row(self, self->snr, column % HISTORY_COLUMNS);
}

static int16_t *line_of(const struct whistle *self, uint64_t column, int slope)
{
    return self->lines + (column % 2 * N_SLOPES + (size_t)(slope + MAX_SLOPE)) * self->row_bins +
           MARGIN_BINS;
}

struct whistle *whistle_create(const struct spectrogram *spectrogram,
                               const struct detector_config *config)
{
    struct whistle *self = NEW(struct whistle);
    self->spectrogram = spectrogram;
    self->broadband = broadband_create(spectrogram, CALL_WHISTLE);
    self->n_bins = spectrogram->high_bin - spectrogram->low_bin;
    self->n_line_bins = (self->n_bins + MARGIN_BINS - 1) / MARGIN_BINS * MARGIN_BINS;
    self->row_bins = MARGIN_BINS + self->n_line_bins + MARGIN_BINS;
    self->tuning = *config->tuning;
    self->sensitivity = (float)db_to_power(-config->threshold_db);

    self->scratch = NEW_ROWS(self->row_bins);
    self->snr = NEW_ROWS(self->row_bins * HISTORY_COLUMNS);
    self->line_scale = FULL_LINE / self->tuning.max_snr;
    self->lines = memory_aligned(self->row_bins * 2 * N_SLOPES * sizeof *self->lines);

    self->best_line = memory_aligned(self->n_line_bins * sizeof *self->best_line);
    whistle_reset(self);
    return self;
}

void whistle_destroy(struct whistle *whistle)
{
    broadband_destroy(whistle->broadband);
    free(whistle->scratch);
    free(whistle->snr);
    free(whistle->lines);

    free(whistle->best_line);
    free(whistle);
}

static void fill(float *cells, size_t count, float value)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = value;
}

void whistle_reset(struct whistle *whistle)
{
    broadband_reset(whistle->broadband);

    fill(whistle->snr, whistle->row_bins * HISTORY_COLUMNS, 1);
    for (size_t i = 0; i < whistle->row_bins * 2 * N_SLOPES; i++)
        whistle->lines[i] = (int16_t)whistle->line_scale;
    whistle->peak_snr = whistle->direct_power = whistle->echo_power = 0;
    whistle->snr_deficit = whistle->tuning.max_snr_deficit;
}

/* Stores the column's SNR, smoothed across five bins, which is about a moving ridge's width. */
VECTORISED static void find_snr(struct whistle *self, float *raw, uint64_t column)
{
    float *snr = snr_of(self, column);
    float sensitivity = self->sensitivity;
    size_t n_bins = self->n_bins;
    raw[-2] = raw[-1] = raw[n_bins] = raw[n_bins + 1] = 1 / sensitivity;
    float own = 0.3125F * sensitivity, near = 0.25F * sensitivity, far = 0.09375F * sensitivity;
#pragma omp simd
    for (size_t bin = 0; bin < self->n_line_bins; bin++)
        snr[bin] = own * raw[bin] + near * ((raw - 1)[bin] + (raw + 1)[bin]) +
                   far * ((raw - 2)[bin] + (raw + 2)[bin]);
    fill(snr + n_bins, MARGIN_BINS, 1);
}

static int16_t min_line(const struct whistle *self)
{
    return (int16_t)(self->tuning.min_line_snr * self->line_scale + 0.5F);
}

/* Adds the column to the moving mean of every line. Returns whether any reaches min_line_snr. */
VECTORISED static bool extend_lines(struct whistle *self, uint64_t column)
{
    const float *snr = snr_of(self, column);
    const int16_t *before = line_of(self, column + 1, 0);
    int16_t *after = line_of(self, column, 0);
    long row_bins = (long)self->row_bins;
    int16_t *best_line = self->best_line;
    size_t n_bins = self->n_line_bins / MARGIN_BINS * MARGIN_BINS; /* so that no loop has a tail */
    float weight = self->tuning.line_smoothing * self->line_scale;
    uint16_t kept = (uint16_t)((1 - self->tuning.line_smoothing) * 0x10000);
    float max_snr = self->tuning.max_snr;
#pragma omp simd
    for (size_t bin = 0; bin < n_bins; bin++)
        best_line[bin] =
            (int16_t)(int32_t)(weight * smaller(snr[bin], max_snr) + 1); /* rounds both terms */
    int16_t highest = 0;
#pragma omp simd reduction(max : highest)
    for (size_t bin = 0; bin < n_bins; bin++) {
        int16_t added = best_line[bin];
        int16_t best = 0;
#pragma GCC unroll 9
        for (long slope = -MAX_SLOPE; slope <= MAX_SLOPE; slope++) {
            uint32_t earlier = (uint16_t)(before + slope * (row_bins - 1))[bin];
            int16_t line = (int16_t)((int16_t)(earlier * kept >> 16) + added);
            (after + slope * row_bins)[bin] = line;
            best = (int16_t)(line > best ? line : best);
        }
        best_line[bin] = best;
        highest = (int16_t)(best > highest ? best : highest);
    }
    return highest >= min_line(self);
}

/* The bin of highest SNR, among those that are on a line. */
VECTORISED static size_t find_ridge(struct whistle *self, uint64_t column, float *ridge_snr)
{
    const float *snr = snr_of(self, column);
    float *eligible = row(self, self->scratch, 0);
    const int16_t *best_line = self->best_line;
    int32_t min = min_line(self);
#pragma omp simd
    for (size_t bin = 0; bin < self->n_bins; bin++)
        eligible[bin] = snr[bin] * (best_line[bin] >= min ? 1.0F : 0.0F);
    size_t bin = vector_peak(eligible, self->n_bins);
    *ridge_snr = eligible[bin];
    return bin;
}

/* Backtracks along the best line. */
size_t whistle_lead_columns(const struct whistle *self, uint64_t column)
{
    size_t bin = self->ridge_bin;
    int slope = 0;
    for (int other = -MAX_SLOPE; other <= MAX_SLOPE; other++)
        if (line_of(self, column, other)[bin] > line_of(self, column, slope)[bin])
            slope = other;

    size_t lead = 0;
    float gain = 0;
    for (size_t back = 1; back < HISTORY_COLUMNS && back <= column; back++) {
        long place = (long)bin - (long)back * slope;
        if (place < 0 || place >= (long)self->n_bins)
            break;
        const float *near = snr_of(self, column - back) + place;
        float snr = larger(near[0], larger(near[-1], near[1]));
        if (snr < min_lead_share * snr_of(self, column)[bin])
            break;
        gain += smaller(snr, self->tuning.max_snr) - self->tuning.min_lead_snr;
        if (gain > 0) {
            lead = back;
            gain = 0;
        }
    }
    return lead;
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
static struct evidence judge_ridge(struct whistle *self, uint64_t column, size_t bin)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    float power = snr_of(self, column)[bin] *
                  spectrogram_column(spectrogram, column).noise[spectrogram->low_bin + bin];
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
    float *raw_snr = broadband_estimate(whistle->broadband, background,
                                        spectrogram_column(whistle->spectrogram, column));
    find_snr(whistle, raw_snr + whistle->spectrogram->low_bin, column);
    float snr = 0;
    size_t bin = extend_lines(whistle, column) ? find_ridge(whistle, column, &snr) : 0;
    /* Lines stay high for a while after a call, so restarting needs a higher SNR. Otherwise a peak
     * of noise would extend the call. */
    const struct tuning *tuning = &whistle->tuning;
    if (whistle->snr_deficit == tuning->max_snr_deficit &&
        snr < smaller(tuning->min_restart_snr, whistle->peak_snr / 2))
        snr = 0;
    whistle->echo_power = late_echo_decay * whistle->echo_power + 1e-30F;
    bool voiced = update_voicing(whistle, snr);
    if (snr < tuning->min_snr) {
        whistle->n_unheard++;
        return (struct evidence){.covered_power = covered_power(whistle, background, column)};
    }
    struct evidence evidence = judge_ridge(whistle, column, bin);
    evidence.voiced = voiced;
    evidence.snr = snr;
    evidence.confidence =
        ((float)whistle->best_line[bin] / whistle->line_scale - tuning->min_line_snr) /
        tuning->confirming_sum;
    whistle->ridge_bin = bin;
    return evidence;
}

VECTORISED static const float *mean_snr(struct whistle *self, struct span span)
{
    size_t n_columns = span_length(span);
    float *restrict mean = row(self, self->scratch, 0);
    fill(mean, self->n_bins, 0);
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
    call.end = call.first + size_min(span_length(call), HISTORY_COLUMNS);
    const float *during = mean_snr(whistle, call);
    size_t bin = vector_peak(during, whistle->n_bins);
    float snr_during = during[bin];
    float snr_after = mean_snr(whistle, silence)[bin];
    return snr_after > larger(min_tone_snr, min_tone_share * snr_during);
}
