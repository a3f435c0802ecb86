#include "core/measure/fundamental.h"

#include "core/measure/measures.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

/* A window holds only two or three periods of a low fundamental, so single columns flicker. They
 * are therefore averaged into frames of this length. */
static const double frame_ms = 4;
/* The harmonics of a lower fundamental than this are too close to be resolved. */
static const float min_fundamental_bins = 2.1F;
/* Peaks count down to this far below the strongest, which excludes the window's side lobes. */
static const float peak_range_db = 30;
static const float min_peak_snr = 10; /* a ratio of power */
/* Any fraction of the fundamental fits as well, so a lower one must fit better by this much. */
static const float lower_fit_margin = 0.12F;
static const float main_lobe_bins = 2; /* to either side */
/* Periodicity is divided by at least this. A smaller divisor would give noise a low pitch. */
static const float min_window_correlation = 0.4F;
static const float min_periodicity_between = 0.4F;
static const float min_pitched_goodness = 0.5F;
static const double min_pitched_share = 1.0 / 3; /* f0_hz needs this share of pitched frames */

struct peak {
    float bin, weight;
};

struct frame {
    float *power;
    struct peak *peaks;
    size_t n_peaks;
    float total; /* power in the band */
};

static void average_columns(const struct spectrogram *spectrogram, struct span span,
                            struct frame *frame)
{
    memset(frame->power, 0, spectrogram->n_bins * sizeof *frame->power);
    float share = 1 / (float)span_length(span);
    for (uint64_t column = span.first; column < span.end; column++) {
        const float *power = spectrogram_column(spectrogram, column).power;
        for (size_t bin = 0; bin < spectrogram->n_bins; bin++)
            frame->power[bin] += share * power[bin];
    }
    frame->total = 1e-20F + vector_sum(frame->power + spectrogram->low_bin,
                                       spectrogram->high_bin - spectrogram->low_bin);
}

/* Finds the spectrum's peaks by parabolic interpolation. A peak's weight is the cube of its dB
 * above the threshold, so that the many weak peaks of a noise count little. */
static void find_peaks(const struct spectrogram *spectrogram, const float *noise,
                       struct frame *frame)
{
    const float *power = frame->power;
    size_t first = spectrogram->low_bin;
    size_t end = size_min(spectrogram->high_bin, spectrogram->n_bins - 1);
    float lowest =
        power[first + vector_peak(power + first, end - first)] / (float)db_to_power(peak_range_db);
    frame->n_peaks = 0;
    for (size_t bin = first; bin < end; bin++) {
        float min = larger(larger(lowest, min_peak_snr * noise[bin]), 1e-20F);
        if (power[bin] <= min || power[bin] <= power[bin - 1] || power[bin] < power[bin + 1])
            continue;
        float below = logf((power[bin - 1] + 1e-30F) / power[bin]);
        float above = logf((power[bin + 1] + 1e-30F) / power[bin]);
        frame->peaks[frame->n_peaks++] =
            (struct peak){(float)bin + (below - above) / (2 * (below + above)),
                          powf((float)power_to_db(power[bin] / min), 3)};
    }
}

/* Returns how well the peaks fit the fundamental *bins: from 1 if all are its harmonics, to -1 if
 * they lie halfway between. Also refines *bins by least squares. */
static float fit_harmonics(const struct frame *frame, float *bins)
{
    float fit = 0, weights = 0, products = 0, squares = 0;
    for (const struct peak *peak = frame->peaks; peak < frame->peaks + frame->n_peaks; peak++) {
        float harmonic = larger(1, rintf(peak->bin / *bins));
        float own = cosf((float)M_PI * smaller(1, 2 * fabsf(peak->bin / *bins - harmonic)));
        fit += peak->weight * own;
        weights += peak->weight;
        products += peak->weight * positive_part(own) * harmonic * peak->bin;
        squares += peak->weight * positive_part(own) * harmonic * harmonic;
    }
    *bins = products / squares;
    return fit / weights;
}

/* The frame's autocorrelation at a lag of one period, divided by that of the Hann window (Boersma,
 * 1993). The harmonics of `explained_bins`, if that is not 0, are left out. */
static float periodicity(const struct spectrogram *spectrogram, const struct frame *frame,
                         float bins, float explained_bins)
{
    float turn = 2 * (float)M_PI / bins;
    float sum = 0, total = 1e-20F;
    for (size_t bin = spectrogram->low_bin; bin < spectrogram->high_bin; bin++) {
        if (explained_bins > 0 && fabsf(remainderf((float)bin, explained_bins)) < main_lobe_bins)
            continue;
        sum += frame->power[bin] * cosf(turn * (float)bin);
        total += frame->power[bin];
    }
    float window = (1 - 1 / bins) * (2 + cosf(turn)) / 3 + sinf(turn) / (2 * (float)M_PI);
    return smaller(1, positive_part(sum / total / larger(window, min_window_correlation)));
}

/* Whether the lower candidate fits only the noise between the harmonics of `bins`. Some fraction of
 * a fundamental always fits that noise, but the noise is not periodic. */
static bool is_noise_between(const struct spectrogram *spectrogram, const struct frame *frame,
                             float lower_bins, float bins)
{
    return bins >= 3 * main_lobe_bins &&
           periodicity(spectrogram, frame, lower_bins, bins) < min_periodicity_between;
}

/* Tries the strongest peak as each harmonic in turn. Returns the goodness of the best. */
static float find_fundamental(const struct spectrogram *spectrogram, const struct frame *frame,
                              float *bins)
{
    if (!frame->n_peaks)
        return 0;
    struct peak strongest = frame->peaks[0];
    for (size_t i = 1; i < frame->n_peaks; i++)
        strongest = frame->peaks[i].weight > strongest.weight ? frame->peaks[i] : strongest;
    float best = 0;
    for (int harmonic = 1;
         strongest.bin / (float)harmonic >= min_fundamental_bins && best + lower_fit_margin < 1;
         harmonic++) {
        float candidate = strongest.bin / (float)harmonic;
        float fit = fit_harmonics(frame, &candidate);
        if (fit > best + lower_fit_margin &&
            !is_noise_between(spectrogram, frame, candidate, *bins)) {
            best = fit;
            *bins = candidate;
        }
    }
    return best > 0 ? best * periodicity(spectrogram, frame, *bins, 0) : 0;
}

void fundamental_measure(const struct spectrogram *spectrogram, struct span span, double *values)
{
    size_t n_columns = size_min(spectrogram_columns_in(spectrogram, frame_ms), span_length(span));
    size_t n_frames = span_length(span) / n_columns;
    struct frame frame = {.power = NEW_ARRAY(float, spectrogram->n_bins),
                          .peaks = NEW_ARRAY(struct peak, spectrogram->n_bins)};
    float *pitches_hz = NEW_ARRAY(float, n_frames);
    size_t n_pitched = 0;
    double goodness = 0, amplitudes = 0, change_db = 0, change_weights = 0;
    for (size_t i = 0; i < n_frames; i++) {
        uint64_t first = span.first + i * n_columns;
        float earlier_total = frame.total;
        average_columns(spectrogram, (struct span){first, first + n_columns}, &frame);
        find_peaks(spectrogram, spectrogram_column(spectrogram, first).noise, &frame);
        float bins = 0;
        float own = find_fundamental(spectrogram, &frame, &bins);
        if (own >= min_pitched_goodness)
            pitches_hz[n_pitched++] = bins * (float)spectrogram->bin_hz;
        /* Weighted by amplitude, so that faint edges and echo count little. */
        goodness += own * sqrtf(frame.total);
        amplitudes += sqrtf(frame.total);
        float weight = sqrtf(smaller(frame.total, earlier_total));
        change_db += i ? weight * fabs(power_to_db(frame.total / earlier_total)) : 0;
        change_weights += weight;
    }
    if ((double)n_pitched >= min_pitched_share * (double)n_frames)
        values[MEASURE_F0_HZ] = vector_quantile(pitches_hz, n_pitched, 0.5);
    values[MEASURE_GOODNESS_OF_PITCH] = goodness / amplitudes;
    values[MEASURE_AM_DB_PER_MS] =
        n_frames > 1 ? change_db / change_weights / ((double)n_columns * spectrogram->hop_ms) : NAN;
    free(pitches_hz);
    free(frame.peaks);
    free(frame.power);
}
