#include "core/spectrum/masking.h"

#include "core/numbers.h"

enum {
    CHECK_COLUMNS = 16,
    N_SAMPLED_BINS = 15,
};
/* Most calls are less than this above the quiet of their room. */
static const float masking_rise_db = 20;
/* Noise above this level over the whole band always masks: a call well above it would clip. */
static const float masking_dbfs = -24;
/* No converter hisses less than this, so a quieter input is silent or stuck. */
static const float min_room_dbfs = -135;
/* A call with this SNR shows that calls are still heard, so the count towards masking restarts. */
static const double min_clear_call_db = 10;
static const double min_masked_ms = 500;
static const double min_clear_ms = 250;
/* Noise that a recording begins with is recognised only when it ends, and only within this time. */
static const double max_start_ms = 600e3;
/* A fall below this level, near 16-bit rounding noise, means that the microphone has failed. */
static const float min_working_dbfs = -90;
/* The room's quiet is the lowest level that has held for this long, which excludes a fade-in. The
 * estimate creeps up, so that a room may be louder by day than by night. */
static const double quiet_window_ms = 400;
static const float quiet_creep_db = 0.005F; /* in each such window: about 1 dB a minute */

/* A colour is a moving mean with this weight. It can tell gain from noise only if it is not white:
 * its bands must spread by min_colour_db, and keep their places to within max_recolouring_db. */
static const float colour_learning = 1.0F / 16;
static const float min_colour_db = 2.5F;
static const float max_recolouring_db = 1;

struct masking masking_start(const struct spectrogram *spectrogram)
{
    return (struct masking){.spectrogram = spectrogram,
                            .quiet_db = INFINITY,
                            .max_noise_db = masking_dbfs,
                            .window_peak_db = -INFINITY,
                            .start_db = NAN,
                            .first_call_column = UINT64_MAX};
}

void masking_restart(struct masking *masking)
{
    masking->since_column = masking->changing_from = masking->latest_column = 0;
    masking->start_db = -INFINITY;
}

void masking_forget_quiet(struct masking *masking)
{
    masking->quiet_db = INFINITY;
    masking->start_db = -INFINITY;
}

/* Estimates the band's level from the median of a sample of its bins, so tones do not count. */
static float band_dbfs(const struct spectrogram *spectrogram, const float *powers)
{
    size_t n_bins = spectrogram->high_bin - spectrogram->low_bin;
    float sampled[N_SAMPLED_BINS];
    for (size_t i = 0; i < N_SAMPLED_BINS; i++)
        sampled[i] = powers[spectrogram->low_bin + (2 * i + 1) * n_bins / N_SAMPLED_BINS / 2];
    return (float)power_to_db((float)n_bins * vector_quantile(sampled, N_SAMPLED_BINS, 0.5));
}

static void learn_colour(struct masking *self, const float *power)
{
    float learning = larger(colour_learning, 1 / (float)++self->n_colours);
    size_t width = (self->spectrogram->window_frames / 2 - 2) / N_COLOUR_BANDS;
    for (size_t band = 0; band < N_COLOUR_BANDS; band++) {
        float db =
            DB_PER_DOUBLING * quick_log2(vector_sum(power + 2 + band * width, width) + 1e-30F);
        self->recent_colour.levels_db[band] +=
            learning * (db - self->recent_colour.levels_db[band]);
    }
}

/* Returns the standard deviation over the bands of the difference between two colours. */
static float colour_distance_db(const struct colour *a, const struct colour *b)
{
    float sum = 0;
    float squares = 0;
    for (size_t band = 0; band < N_COLOUR_BANDS; band++) {
        float db = a->levels_db[band] - b->levels_db[band];
        sum += db / N_COLOUR_BANDS;
        squares += db * db / N_COLOUR_BANDS;
    }
    return sqrtf(positive_part(squares - sum * sum));
}

static bool differs_only_in_gain(const struct masking *self, const struct colour *earlier)
{
    return colour_distance_db(earlier, &(struct colour){0}) > min_colour_db &&
           colour_distance_db(earlier, &self->recent_colour) < max_recolouring_db;
}

static void learn_quiet(struct masking *self)
{
    self->window_peak_db = larger(self->window_peak_db, self->latest_db);
    double window_ms =
        (double)(++self->n_window_checks * CHECK_COLUMNS) * self->spectrogram->hop_ms;
    if (window_ms < quiet_window_ms)
        return;
    self->quiet_db =
        smaller(self->quiet_db + (self->is_masked ? 0 : quiet_creep_db), self->window_peak_db);
    if (self->window_peak_db < self->quiet_db + masking_rise_db / 4)
        self->quiet_colour = self->recent_colour;
    if (isnan(self->start_db)) {
        self->start_db = self->window_peak_db;
        self->start_colour = self->recent_colour;
    }
    self->window_peak_db = -INFINITY;
    self->n_window_checks = 0;
}

static bool has_begun_in_noise(const struct masking *self, uint64_t column)
{
    return !self->is_masked && !self->since_column && self->quiet_db > min_working_dbfs &&
           self->quiet_db < self->start_db - masking_rise_db &&
           (double)column * self->spectrogram->hop_ms < max_start_ms;
}

bool masking_add(struct masking *masking, uint64_t column, bool is_ignored)
{
    if (column % CHECK_COLUMNS || column < masking->since_column)
        return false;
    const struct spectrogram *spectrogram = masking->spectrogram;
    struct column cells = spectrogram_column(spectrogram, column);
    masking->latest_db = band_dbfs(spectrogram, cells.noise);
    if (band_dbfs(spectrogram, cells.power) > min_room_dbfs) {
        learn_colour(masking, cells.power);
        learn_quiet(masking);
    }
    if (has_begun_in_noise(masking, column) &&
        differs_only_in_gain(masking, &masking->start_colour))
        masking->start_db = -INFINITY;
    if (has_begun_in_noise(masking, column)) {
        masking->is_masked = true;
        masking->start_db = -INFINITY;
        masking->contrary_ms = min_clear_ms;
        masking->changing_from =
            size_min(size_less(column, spectrogram_columns_in(spectrogram, quiet_window_ms)),
                     masking->first_call_column);
        return true;
    }
    bool is_loud = is_ignored || masking->latest_db > smaller(masking->quiet_db + masking_rise_db,
                                                              masking->max_noise_db);
    if (column <= masking->latest_column) /* the detector has gone back to search again */
        masking->contrary_ms = 0;
    masking->latest_column = column;
    if (masking->contrary_ms == 0)
        masking->changing_from = column;
    double step_ms = CHECK_COLUMNS * spectrogram->hop_ms;
    masking->contrary_ms =
        fmax(0, masking->contrary_ms + (is_loud != masking->is_masked ? step_ms : -step_ms));
    if (masking->contrary_ms < (masking->is_masked ? min_clear_ms : min_masked_ms))
        return false;
    masking->contrary_ms = 0;
    if (!masking->is_masked && !is_ignored && masking->latest_db < masking->max_noise_db &&
        differs_only_in_gain(masking, &masking->quiet_colour)) {
        masking->quiet_db = masking->latest_db;
        return false;
    }
    masking->is_masked = !masking->is_masked;
    masking->since_column = masking->changing_from;
    return true;
}

/* Records that the evidence against is_masked began at first_column, unless it began earlier. */
static void date_change_back(struct masking *self, uint64_t first_column)
{
    if (self->contrary_ms == 0 || first_column < self->changing_from)
        self->changing_from = size_max(first_column, self->since_column);
    self->contrary_ms =
        (double)size_less(self->latest_column, self->changing_from) * self->spectrogram->hop_ms;
}

void masking_note_ignored(struct masking *masking, uint64_t first_column)
{
    if (!masking->is_masked)
        date_change_back(masking, first_column);
}

void masking_note_call(struct masking *masking, uint64_t first_column, double snr_db)
{
    masking->first_call_column = size_min(masking->first_call_column, first_column);
    if (isnan(masking->start_db) || masking->latest_db > masking->start_db - masking_rise_db / 4)
        masking->start_db = -INFINITY;
    if (!masking->is_masked && snr_db >= min_clear_call_db)
        masking->contrary_ms = 0;
    if (masking->is_masked && snr_db >= masking_rise_db) {
        masking->quiet_db = larger(masking->quiet_db, masking->latest_db);
        date_change_back(masking, first_column);
    }
}
