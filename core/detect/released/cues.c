#include "core/detect/released/cues.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    RECENT_CALLS = 4,
};
/* A step has sound if the band's mean SNR exceeds the first of these, or one bin's SNR exceeds the
 * limit for its kind of call. Plain noise seldom does either. */
static const float sound_level = 2.2F;
static const float whistle_sound_peak = 9;
static const float song_sound_peak = 25;

struct cue_meter {
    const struct spectrogram *spectrogram;
    size_t step_columns;
    size_t band_bins[N_CUE_BANDS + 1]; /* the edges of the bands */
    float sound_peak;
    float *snr, *logs, *earlier_logs; /* for each bin */
    float earlier_mean, earlier_variance;
    size_t n_heard, n_direct, n_voiced; /* counts of such columns in the current step */
    struct span calls[RECENT_CALLS];
    size_t n_calls;
};

struct cues cues_of_quiet(void)
{
    struct cues cues = {0};
    memset(cues.values, CUE_OF_0_DB, N_LEVEL_CUES);
    cues.values[CUE_PEAK] += 5 * CUES_PER_DB;
    cues.values[CUE_MEAN_LOG] += 3 * CUES_PER_DB;
    return cues;
}

struct cue_meter *cue_meter_create(const struct spectrogram *spectrogram,
                                   const struct detector_config *config)
{
    struct cue_meter *self = NEW(struct cue_meter);
    self->spectrogram = spectrogram;
    self->step_columns = spectrogram_columns_in(spectrogram, STEP_MS);
    self->sound_peak = config->kind == CALL_SONG ? song_sound_peak : whistle_sound_peak;
    /* The bands are evenly spaced in the square root of frequency, which makes them finer where
     * cage noise and fundamentals lie. */
    for (size_t edge = 0; edge <= N_CUE_BANDS; edge++) {
        double root =
            sqrt(config->grid_low_hz) +
            (sqrt(config->grid_high_hz) - sqrt(config->grid_low_hz)) * (double)edge / N_CUE_BANDS;
        self->band_bins[edge] = size_min((size_t)lround(root * root / spectrogram->bin_hz),
                                         spectrogram->window_frames / 2);
    }
    self->snr = NEW_ROWS(spectrogram->n_bins);
    self->logs = NEW_ROWS(spectrogram->n_bins);
    self->earlier_logs = NEW_ROWS(spectrogram->n_bins);
    return self;
}

void cue_meter_destroy(struct cue_meter *meter)
{
    free(meter->snr);
    free(meter->logs);
    free(meter->earlier_logs);
    free(meter);
}

void cue_meter_restart(struct cue_meter *meter)
{
    memset(meter->calls, 0, sizeof meter->calls);
    meter->n_heard = meter->n_direct = meter->n_voiced = 0;
}

void cue_meter_note_call(struct cue_meter *meter, struct span span)
{
    meter->calls[meter->n_calls++ % RECENT_CALLS] = span;
}

static uint8_t cue_of_db(float db)
{
    return (uint8_t)smaller(larger(CUE_OF_0_DB + 0.5F + CUES_PER_DB * db, 0), UINT8_MAX);
}

static uint8_t cue_of_snr(float snr)
{
    return cue_of_db(DB_PER_DOUBLING * quick_log2(snr + 1e-3F));
}

static uint8_t cue_of_share(size_t part, size_t whole)
{
    return (uint8_t)(UINT8_MAX * size_min(part, whole) / whole);
}

static uint8_t cue_of_bins(const float *snr, size_t first, size_t end)
{
    float sum = 0;
    for (size_t bin = first; bin < end; bin++)
        sum += snr[bin];
    return end > first ? cue_of_snr(sum / (float)(end - first)) : CUE_OF_0_DB;
}

VECTORISED static void find_snr(struct cue_meter *self, uint64_t first_column,
                                const float *background)
{
    size_t n_bins = self->spectrogram->n_bins;
    float *restrict snr = memset(self->snr, 0, n_bins * sizeof(float));
    for (size_t i = 0; i < self->step_columns; i++) {
        const float *power = spectrogram_column(self->spectrogram, first_column + i).power;
        for (size_t bin = 0; bin < n_bins; bin++)
            snr[bin] += power[bin];
    }
    float n_columns = (float)self->step_columns;
    for (size_t bin = 0; bin < n_bins; bin++)
        snr[bin] /= n_columns * background[bin];
}

/* Coherence is the correlation of the log spectrum with the last step's. Tones and harmonics keep
 * their place, and noise does not. */
VECTORISED static void measure_band(struct cue_meter *self, struct cues *cues)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    const float *restrict snr = self->snr;
    const float *restrict earlier = self->earlier_logs;
    float *restrict logs = self->logs;
    float sum = 0;
    float peak = 0;
    float log_sum = 0;
    float squares = 0;
    float products = 0;
#pragma omp simd reduction(+ : sum, log_sum, squares, products) reduction(max : peak)
    for (size_t bin = spectrogram->low_bin; bin < spectrogram->high_bin; bin++) {
        float log = logs[bin] = quick_log2(1 + snr[bin]);
        sum += snr[bin];
        peak = larger(peak, snr[bin]);
        log_sum += log;
        squares += log * log;
        products += log * earlier[bin];
    }
    float n = (float)(spectrogram->high_bin - spectrogram->low_bin);
    float mean = log_sum / n;
    float variance = positive_part(squares / n - mean * mean);
    float coherence = (products / n - mean * self->earlier_mean) /
                      (sqrtf(variance * self->earlier_variance) + 0.01F);
    cues->values[CUE_LEVEL] = cue_of_snr(sum / n);
    cues->values[CUE_PEAK] = cue_of_snr(peak);
    cues->values[CUE_MEAN_LOG] = cue_of_db(DB_PER_DOUBLING * mean);
    cues->values[CUE_COHERENCE] = (uint8_t)(UINT8_MAX * smaller(positive_part(coherence), 1));
    cues->values[CUE_SOUND] =
        self->n_heard || sum / n > sound_level || peak > self->sound_peak ? UINT8_MAX : 0;
    self->logs = self->earlier_logs;
    self->earlier_logs = logs;
    self->earlier_mean = mean;
    self->earlier_variance = variance;
}

static size_t overlap(struct span a, struct span b)
{
    return size_less(size_min(a.end, b.end), size_max(a.first, b.first));
}

bool cue_meter_add(struct cue_meter *meter, uint64_t column, const float *background,
                   struct evidence evidence, struct span open_call, struct cues *cues)
{
    meter->n_heard += evidence.heard;
    meter->n_direct += evidence.direct;
    meter->n_voiced += evidence.voiced;
    size_t n_columns = meter->step_columns;
    if ((column + 1) % n_columns)
        return false;
    uint64_t first = column + 1 - n_columns;
    find_snr(meter, first, background);
    for (size_t band = 0; band < N_CUE_BANDS; band++)
        cues->values[band] =
            cue_of_bins(meter->snr, meter->band_bins[band], meter->band_bins[band + 1]);
    cues->values[CUE_BELOW_BAND] =
        cue_of_bins(meter->snr, meter->band_bins[0] / 2, meter->band_bins[0]);
    measure_band(meter, cues);

    size_t delay = VERDICT_DELAY_STEPS * n_columns;
    struct span judged = {size_less(first, delay), size_less(column + 1, delay)};
    size_t n_in_call = overlap(judged, open_call);
    for (size_t i = 0; i < RECENT_CALLS; i++)
        n_in_call += overlap(judged, meter->calls[i]);
    cues->values[CUE_VERDICT] = cue_of_share(n_in_call, n_columns);
    cues->values[CUE_HEARD] = cue_of_share(meter->n_heard, n_columns);
    cues->values[CUE_DIRECT] = cue_of_share(meter->n_direct, n_columns);
    cues->values[CUE_VOICED] = cue_of_share(meter->n_voiced, n_columns);
    meter->n_heard = meter->n_direct = meter->n_voiced = 0;
    return true;
}
