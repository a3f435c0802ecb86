#include "core/measure/contour.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

enum {
    N_PEAKS = 3,
    SILENT = N_PEAKS, /* the Viterbi state in which the contour is on none of the peaks */
    N_STATES = N_PEAKS + 1,
    POINT_REACH_BINS = 2,
    ECHO_DELAY_COLUMNS = 4,
    MAX_SLOPE_BINS = 16, /* the largest step between columns within one piece of contour */
    MAX_FRAGMENT_COLUMNS = 2,
};

/* Scores and costs are in log2 of power. */
static const float noise_peak_score = 2.6F; /* what the highest peak of plain noise scores */
static const float glide_cost_per_bin = 0.25F;
static const float jump_cost = 8;
static const float silence_cost = 3; /* of falling silent, and of sounding again */

static const float echo_decay = 0.92F; /* the share of an echo's power left after one column */
static const float echo_discount = 0.7F;
static const float octave_tolerance = 0.1F; /* a share of the pitch */
static const float min_peak_snr = 4;        /* power over noise; a weaker bin is a last resort */
static const float min_octave_snr = 2;      /* the contour changes octave only above this SNR */
static const float min_clear_snr = 3;
/* A point is covered by another sound if its noise is this many times the contour's usual noise. */
static const float covering_factor = 4;
/* A point is unvoiced below these shares of the loudest point's power. The first applies after the
 * loudest point, and the second before it. */
static const float echo_share = 3e-3F;
static const float splatter_share = 1e-4F;

/* A column of the Viterbi search. */
struct viterbi_step {
    size_t bin[N_PEAKS];
    float score[N_STATES];
    uint8_t came_from[N_STATES];
};

/* What the peaks of a column are chosen from. Each row covers the band. */
struct peak_search {
    const struct spectrogram *spectrogram;
    size_t n_bins;
    float *direct; /* smoothed power, less what may be an echo */
    float *excess; /* `direct` above the noise, or next to nothing where noise explains it */
    float *echo;   /* the fading peak of each bin, up to ECHO_DELAY_COLUMNS ago */
};

static inline float smooth(const float *power)
{
    return 0.5F * power[0] + 0.25F * (power[-1] + power[1]);
}

/* The pitch is the loudest ridge, which is not always the one with the best SNR. Power that a bin
 * had before is discounted, or the contour would follow the echo that trails a sweep. */
VECTORISED static void discount_echo(const struct peak_search *search, uint64_t column,
                                     uint64_t earlier)
{
    size_t low_bin = search->spectrogram->low_bin;
    struct column cells = spectrogram_column(search->spectrogram, column);
    const float *before = spectrogram_column(search->spectrogram, earlier).power + low_bin;
    const float *power = cells.power + low_bin;
    const float *noise = cells.noise + low_bin;
    struct peak_search rows = *search;
#pragma omp simd
    for (size_t bin = 0; bin < rows.n_bins; bin++) {
        float now = smooth(power + bin) + 1e-30F;
        rows.echo[bin] = larger(echo_decay * rows.echo[bin], smooth(before + bin));
        rows.direct[bin] = now - echo_discount * smaller(now, rows.echo[bin]);
        float above_noise =
            larger(1 - min_peak_snr * noise[bin] / now, 1e-6F * now / (now + noise[bin]));
        rows.excess[bin] = rows.direct[bin] * above_noise;
    }
}

static void find_peaks(const struct peak_search *search, struct column column,
                       struct viterbi_step *step)
{
    float best_snr = 0;
    for (size_t peak = 0; peak < N_PEAKS; peak++) {
        size_t place = vector_peak(search->excess, search->n_bins);
        size_t bin = step->bin[peak] = search->spectrogram->low_bin + place;
        float snr = (smooth(column.power + bin) + 1e-30F) / column.noise[bin];
        best_snr = peak ? best_snr : snr;
        float share =
            search->direct[place] / search->direct[step->bin[0] - search->spectrogram->low_bin];
        step->score[peak] = quick_log2(smaller(snr, best_snr * share)) - noise_peak_score;
        size_t first = size_less(place, POINT_REACH_BINS + 1);
        size_t end = size_min(place + POINT_REACH_BINS + 2, search->n_bins);
        memset(search->excess + first, 0, (end - first) * sizeof(float));
    }
    step->score[SILENT] = 0;
}

static float move_cost(const struct viterbi_step *before, size_t from,
                       const struct viterbi_step *step, size_t to)
{
    if (from == SILENT || to == SILENT)
        return from == to ? 0 : silence_cost;
    float distance = fabsf((float)before->bin[from] - (float)step->bin[to]);
    return smaller(glide_cost_per_bin * distance, jump_cost);
}

static void link_step(const struct viterbi_step *before, struct viterbi_step *step)
{
    for (size_t to = 0; to < N_STATES; to++) {
        float best = -INFINITY;
        for (size_t from = 0; from < N_STATES; from++) {
            float score = before->score[from] - move_cost(before, from, step, to);
            if (score > best) {
                best = score;
                step->came_from[to] = (uint8_t)from;
            }
        }
        step->score[to] += best;
    }
}

/* The centre of mass of the ridge is exact for a tone, and unbiased for a sweep. */
struct contour_point contour_point_at(const struct spectrogram *spectrogram, struct column column,
                                      size_t bin)
{
    struct contour_point point = {.voiced = true, .bin = bin, .power = 1e-30F};
    float moment = 0;
    size_t end = size_min(bin + POINT_REACH_BINS + 1, spectrogram->n_bins);
    for (size_t near = size_max(2, size_less(bin, POINT_REACH_BINS)); near < end; near++) {
        point.power += column.power[near];
        point.noise += column.noise[near];
        moment += column.power[near] * ((float)near - (float)bin);
    }
    point.pitch_hz = ((float)bin + moment / point.power) * (float)spectrogram->bin_hz;
    return point;
}

static size_t find_loudest(const struct contour *contour)
{
    const struct contour_point *loudest = contour->points;
    for (const struct contour_point *point = loudest; point < contour->points + contour->n_points;
         point++)
        if (point->voiced == loudest->voiced ? point->power > loudest->power : point->voiced)
            loudest = point;
    return (size_t)(loudest - contour->points);
}

/* A fundamental and its harmonic take turns at being the louder, which would look like jumps. From
 * the loudest point outwards, this keeps the contour on one of them while it is above the noise. */
static void fix_octave_errors(const struct spectrogram *spectrogram, struct span span,
                              struct contour *contour, size_t loudest, long direction)
{
    float previous_hz = contour->points[loudest].pitch_hz;
    for (long i = (long)loudest; i >= 0 && i < (long)contour->n_points; i += direction) {
        struct contour_point *point = &contour->points[i];
        if (!point->voiced)
            continue;
        float folded_hz = point->pitch_hz * (point->pitch_hz > previous_hz ? 0.5F : 2);
        if (fabsf(folded_hz - previous_hz) < octave_tolerance * previous_hz) {
            size_t bin = size_min((size_t)(folded_hz / (float)spectrogram->bin_hz + 0.5F),
                                  spectrogram->n_bins - 1);
            struct contour_point folded = contour_point_at(
                spectrogram, spectrogram_column(spectrogram, span.first + (uint64_t)i), bin);
            if (folded.power > min_octave_snr * folded.noise)
                *point = folded;
        }
        previous_hz = point->pitch_hz;
    }
}

/* Where a call crosses a louder sound that counts as noise, such as a neighbour's call, that
 * sound's pitch and level must not become the call's. */
static void silence_covered_points(struct contour *contour)
{
    struct contour_point *end = contour->points + contour->n_points;
    float clear_noise = 0, n_clear = 0;
    for (const struct contour_point *point = contour->points; point < end; point++)
        if (point->voiced && point->power > min_clear_snr * point->noise) {
            clear_noise += point->noise;
            n_clear++;
        }
    for (struct contour_point *point = contour->points;
         n_clear > MAX_FRAGMENT_COLUMNS && point < end; point++)
        point->voiced &= point->power > min_clear_snr * point->noise ||
                         point->noise < covering_factor * clear_noise / n_clear;
}

static void silence_faint_points(struct contour *contour, struct contour_point *loudest)
{
    /* Only what follows the loudest point can be its echo. */
    for (struct contour_point *point = contour->points; point < contour->points + contour->n_points;
         point++)
        point->voiced &=
            point->power > (point < loudest ? splatter_share : echo_share) * loudest->power;
    loudest->voiced = true;
}

/* Unvoices isolated points, which would otherwise set the call's minimum or maximum pitch. */
static void silence_fragments(struct contour *contour)
{
    struct contour_point *points = contour->points;
    size_t n_voiced = 0;
    for (size_t i = 0; i < contour->n_points; i++)
        n_voiced += points[i].voiced;
    for (size_t first = 0, end; first < contour->n_points; first = end) {
        end = first + 1;
        while (end < contour->n_points && points[end].voiced == points[first].voiced &&
               fabsf((float)points[end].bin - (float)points[end - 1].bin) <= MAX_SLOPE_BINS)
            end++;
        if (!points[first].voiced || end - first > MAX_FRAGMENT_COLUMNS || end - first == n_voiced)
            continue;
        for (size_t i = first; i < end; i++, n_voiced--)
            points[i].voiced = false;
    }
}

static struct viterbi_step *search_steps(const struct spectrogram *spectrogram, struct span span)
{
    size_t n_bins = spectrogram->high_bin - spectrogram->low_bin;
    float *rows = NEW_ROWS(3 * n_bins);
    struct peak_search search = {.spectrogram = spectrogram,
                                 .n_bins = n_bins,
                                 .direct = rows,
                                 .excess = rows + n_bins,
                                 .echo = rows + 2 * n_bins};
    struct viterbi_step *steps = NEW_ARRAY(struct viterbi_step, span_length(span));
    for (size_t i = 0; i < span_length(span); i++) {
        discount_echo(&search, span.first + i, span.first + size_less(i, ECHO_DELAY_COLUMNS));
        find_peaks(&search, spectrogram_column(spectrogram, span.first + i), &steps[i]);
        if (i)
            link_step(&steps[i - 1], &steps[i]);
    }
    free(rows);
    return steps;
}

struct contour contour_trace(const struct spectrogram *spectrogram, struct span span)
{
    assert(span.first < span.end);
    size_t n_points = span_length(span);
    struct viterbi_step *steps = search_steps(spectrogram, span);
    size_t state = SILENT;
    for (size_t peak = 0; peak < N_PEAKS; peak++)
        if (steps[n_points - 1].score[peak] > steps[n_points - 1].score[state])
            state = peak;
    struct contour contour = {NEW_ARRAY(struct contour_point, n_points), n_points};
    for (size_t i = n_points; i--; state = steps[i].came_from[state]) {
        contour.points[i] =
            contour_point_at(spectrogram, spectrogram_column(spectrogram, span.first + i),
                             steps[i].bin[state == SILENT ? 0 : state]);
        contour.points[i].voiced = state != SILENT;
    }
    free(steps);
    silence_covered_points(&contour);
    size_t loudest = find_loudest(&contour);
    fix_octave_errors(spectrogram, span, &contour, loudest, -1);
    fix_octave_errors(spectrogram, span, &contour, loudest, 1);
    silence_faint_points(&contour, &contour.points[loudest]);
    silence_fragments(&contour);
    return contour;
}

void contour_free(struct contour *contour)
{
    free(contour->points);
}
