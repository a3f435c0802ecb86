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
static const double min_note_share = 0.75;
static const float max_note_step_octaves = 0.45F;
static const float min_candidate_fit = 0.2F;
static const float needless_cost = 0.3F;
/* The pitch pays so much score for a step between frames of full_jump_octaves or more. */
static const float jump_cost = 0.4F;
static const float full_jump_octaves = 0.5F;

enum {
    MAX_CANDIDATES = 12,
};

struct candidate {
    float bins, score, goodness;
    size_t came_from;
};

/* What is kept of one frame. */
struct moment {
    struct candidate candidates[MAX_CANDIDATES];
    size_t n;
    float power, stack_share;
};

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

/* Tries the strongest peak as each harmonic in turn, and keeps the candidates that fit at all. */
static void find_candidates(const struct spectrogram *spectrogram, const struct frame *frame,
                            struct moment *moment)
{
    if (!frame->n_peaks)
        return;
    struct peak strongest = frame->peaks[0];
    for (size_t i = 1; i < frame->n_peaks; i++)
        strongest = frame->peaks[i].weight > strongest.weight ? frame->peaks[i] : strongest;
    float best_fit = 0, best_bins = 0, best_goodness = 0;
    for (int harmonic = 1;
         strongest.bin / (float)harmonic >= min_fundamental_bins && moment->n < MAX_CANDIDATES;
         harmonic++) {
        float bins = strongest.bin / (float)harmonic;
        float fit = fit_harmonics(frame, &bins);
        if (fit < min_candidate_fit)
            continue;
        bool is_better = fit > best_fit + lower_fit_margin &&
                         !is_noise_between(spectrogram, frame, bins, best_bins);
        /* A candidate that adds nothing to a higher one is chosen only if its neighbours need it.
         */
        float score = is_better ? fit - (best_fit > 0 ? lower_fit_margin : 0)
                                : smaller(fit, best_fit) - needless_cost;
        if (is_better) {
            best_goodness = fit * periodicity(spectrogram, frame, bins, 0);
            best_bins = bins;
            best_fit = fit;
        }
        moment->candidates[moment->n++] = (struct candidate){bins, score, best_goodness};
        /* Below a quarter of a nearly perfect fit, no candidate can win or be needed. */
        if (best_fit + lower_fit_margin >= 1 && bins < best_bins / 3.5F)
            break;
    }
    /* A noisy frame fits low candidates by chance, and must not draw its neighbours down. */
    if (best_goodness < min_pitched_goodness) {
        moment->n = 0;
        moment->candidates[0].goodness = best_goodness;
    }
}

/* Adds to each candidate's score that of the best path to it, in a Viterbi search. */
static void link_moment(const struct moment *before, struct moment *moment)
{
    for (struct candidate *to = moment->candidates; to < moment->candidates + moment->n; to++) {
        float best = -INFINITY;
        for (size_t from = 0; from < before->n; from++) {
            float octaves = fabsf(log2f(to->bins / before->candidates[from].bins));
            float score = before->candidates[from].score -
                          jump_cost * smaller(octaves / full_jump_octaves, 1);
            to->came_from = score > best ? from : to->came_from;
            best = larger(best, score);
        }
        to->score += before->n ? best : 0;
    }
}

/* Leaves each moment's chosen candidate in its first place. */
static void trace_back(struct moment *moments, size_t n)
{
    size_t chosen = SIZE_MAX;
    for (struct moment *moment = moments + n; moment-- != moments;) {
        if (chosen >= moment->n)
            for (size_t i = chosen = 0; i < moment->n; i++)
                chosen =
                    moment->candidates[i].score > moment->candidates[chosen].score ? i : chosen;
        moment->candidates[0] = moment->candidates[chosen];
        chosen = moment->n && moment > moments && moment[-1].n ? moment->candidates[0].came_from
                                                               : SIZE_MAX;
    }
}

/* Returns 0 for a pure tone, and 1 if the decibels of the other peaks add up to those of the
 * strongest. */
static float stack_share(const struct frame *frame)
{
    float sum = 1e-9F, strongest = 1e-9F;
    for (const struct peak *peak = frame->peaks; peak < frame->peaks + frame->n_peaks; peak++) {
        sum += cbrtf(peak->weight);
        strongest = larger(strongest, cbrtf(peak->weight));
    }
    return frame->n_peaks ? smaller(1, sum / strongest - 1) : 0;
}

static void find_moments(const struct spectrogram *spectrogram, uint64_t first, size_t n_columns,
                         struct moment *moments, size_t n)
{
    struct frame frame = {.power = NEW_ARRAY(float, spectrogram->n_bins),
                          .peaks = NEW_ARRAY(struct peak, spectrogram->n_bins)};
    for (struct moment *moment = moments; moment < moments + n; moment++, first += n_columns) {
        average_columns(spectrogram, (struct span){first, first + n_columns}, &frame);
        find_peaks(spectrogram, spectrogram_column(spectrogram, first).noise, &frame);
        find_candidates(spectrogram, &frame, moment);
        moment->power = frame.total;
        moment->stack_share = stack_share(&frame);
        if (moment > moments)
            link_moment(moment - 1, moment);
    }
    trace_back(moments, n);
    free(frame.peaks);
    free(frame.power);
}

/* Both are weighted by amplitude, so that faint edges and echo count little. */
static void measure_goodness_and_modulation(const struct moment *moments, size_t n, double step_ms,
                                            double *values)
{
    double goodness = 0, amplitudes = 0, change_db = 0, change_weights = 0;
    for (const struct moment *moment = moments; moment < moments + n; moment++) {
        goodness += moment->candidates[0].goodness * moment->stack_share * sqrtf(moment->power);
        amplitudes += sqrtf(moment->power);
        float earlier_power = moment > moments ? moment[-1].power : 0;
        float weight = sqrtf(smaller(moment->power, earlier_power));
        change_db +=
            moment > moments ? weight * fabs(power_to_db(moment->power / earlier_power)) : 0;
        change_weights += weight;
    }
    values[MEASURE_GOODNESS_OF_PITCH] = goodness / amplitudes;
    values[MEASURE_AM_DB_PER_MS] = n > 1 ? change_db / change_weights / step_ms : NAN;
}

/* Returns the end of the note that begins at `first`. A note may have single frames without pitch.
 */
static size_t find_note_end(const struct fundamental *contour, size_t first)
{
    const float *hz = contour->pitches_hz;
    size_t last = first;
    for (size_t i = first + 1; i < contour->n && i <= last + 2; i++)
        last = fabsf(log2f(hz[i] / hz[last])) < max_note_step_octaves ? i : last;
    return last + 1;
}

/* The median of a syllable with two notes would hop to whichever is a little longer. So this is the
 * median of the lowest note that is nearly as long as the longest. */
static float main_note_hz(const struct fundamental *contour)
{
    size_t longest = 0;
    for (size_t first = 0, end; first < contour->n; first = end)
        longest = size_max(longest, (end = find_note_end(contour, first)) - first);
    float *note_hz = NEW_ARRAY(float, longest);
    float lowest_hz = NAN;
    for (size_t first = 0, end; first < contour->n; first = end) {
        end = find_note_end(contour, first);
        size_t n = 0;
        for (size_t i = first; i < end; i++)
            if (!isnan(contour->pitches_hz[i]))
                note_hz[n++] = contour->pitches_hz[i];
        if (n && (double)(end - first) >= min_note_share * (double)longest)
            lowest_hz = fminf(lowest_hz, vector_quantile(note_hz, n, 0.5));
    }
    free(note_hz);
    return lowest_hz;
}

static float pitch_of(const struct spectrogram *spectrogram, const struct moment *moment)
{
    const struct candidate *chosen = moment->candidates;
    return chosen->goodness >= min_pitched_goodness ? chosen->bins * (float)spectrogram->bin_hz
                                                    : NAN;
}

struct fundamental fundamental_measure(const struct spectrogram *spectrogram, struct span span,
                                       double *values)
{
    size_t n_columns = size_min(spectrogram_columns_in(spectrogram, frame_ms), span_length(span));
    size_t n = span_length(span) / n_columns;
    struct moment *moments = NEW_ARRAY(struct moment, n);
    find_moments(spectrogram, span.first, n_columns, moments, n);
    struct fundamental contour = {NEW_ARRAY(float, n), n, (double)n_columns * spectrogram->hop_ms};
    measure_goodness_and_modulation(moments, n, contour.step_ms, values);

    size_t n_pitched = 0;
    for (size_t i = 0; i < n; i++) {
        contour.pitches_hz[i] = pitch_of(spectrogram, &moments[i]);
        n_pitched += !isnan(contour.pitches_hz[i]);
    }
    if ((double)n_pitched >= min_pitched_share * (double)n)
        values[MEASURE_F0_HZ] = main_note_hz(&contour);
    free(moments);
    return contour;
}

float fundamental_at_end(const struct spectrogram *spectrogram, struct span span)
{
    size_t n_columns = size_min(spectrogram_columns_in(spectrogram, frame_ms), span_length(span));
    size_t n = span_length(span) / n_columns;
    struct moment *moments = NEW_ARRAY(struct moment, n);
    find_moments(spectrogram, span.end - n * n_columns, n_columns, moments, n);
    float pitch_hz = pitch_of(spectrogram, &moments[n - 1]);
    free(moments);
    return pitch_hz;
}
