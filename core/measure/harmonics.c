#include "core/measure/harmonics.h"

#include "core/measure/distortion.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    MAX_HARMONIC = 8,
    MIN_FUNDAMENTAL_BIN = 8, /* closer harmonics are not resolved, and count as broadband noise */
    VALLEY_BINS = 4,         /* from a ridge to where it has fallen away */
    MAX_STEP_BINS = 5,       /* the furthest that one whistle moves between columns */
    MAX_RELATED_HARMONIC = 4,
    ECHO_DELAY_COLUMNS = 4,
};
/* A ridge is this much above the noise, and above the spectrum on both its sides. */
static const float min_ridge_snr = 6;
/* A second ridge needs this share of the contour's power. A microphone can favour a harmonic over
 * its fundamental by about that much, and hardly more. */
static const float min_power_share = 0.005F;
/* A fundamental must show at this share of a note's points, unlike a passing subharmonic. */
static const double min_fundamental_share = 0.6;
static const double min_note_ms = 5; /* in a shorter note, noise can pass for a fundamental */
static const float tolerance_bins = 0.6F;
/* Two whistles must overlap this long, since echo makes the notes of one call overlap briefly. */
static const double min_overlap_ms = 12;
/* A second ridge below this share of its bin's earlier peak is taken for echo. */
static const float echo_share = 0.3F;

static bool is_ridge(const struct spectrogram *spectrogram, struct column column, size_t bin)
{
    if (bin < VALLEY_BINS + 2 || bin + VALLEY_BINS >= spectrogram->n_bins)
        return false;
    float power = larger(column.power[bin], larger(column.power[bin - 1], column.power[bin + 1]));
    float beside = larger(column.power[bin - VALLEY_BINS], column.power[bin + VALLEY_BINS]);
    return power > min_ridge_snr * larger(column.noise[bin], beside);
}

/* Returns the point on the ridge at the pitch divided by `harmonic`; unvoiced if there is none. */
static struct contour_point fundamental_of(const struct spectrogram *spectrogram, uint64_t column,
                                           const struct contour_point *point, int harmonic)
{
    struct column cells = spectrogram_column(spectrogram, column);
    float pitch_hz = point->pitch_hz / (float)harmonic;
    size_t bin = (size_t)(pitch_hz / (float)spectrogram->bin_hz + 0.5F);
    if (bin < MIN_FUNDAMENTAL_BIN || !is_ridge(spectrogram, cells, bin))
        return (struct contour_point){0};
    struct contour_point found = contour_point_at(spectrogram, cells, bin);
    found.voiced = found.power > min_power_share * point->power &&
                   fabsf(found.pitch_hz - pitch_hz) < tolerance_bins * (float)spectrogram->bin_hz;
    return found;
}

/* Returns the end of the note, or of the silence, that begins at `first`. A note is a run of voiced
 * points, each near the one before. */
static size_t find_note_end(const struct contour *contour, size_t first)
{
    const struct contour_point *points = contour->points;
    size_t end = first + 1;
    while (end < contour->n_points && points[end].voiced == points[first].voiced &&
           (!points[first].voiced ||
            fabsf((float)points[end].bin - (float)points[end - 1].bin) <= MAX_STEP_BINS))
        end++;
    return end;
}

/* Returns which harmonic a note is on, or 1 for the fundamental. The highest number is tried first,
 * since a fourth harmonic would also pass for the second harmonic of the second. */
static int find_harmonic(const struct spectrogram *spectrogram, uint64_t first_column,
                         const struct contour_point *points, size_t n_points)
{
    if ((double)n_points * spectrogram->hop_ms < min_note_ms)
        return 1;
    size_t max_misses = (size_t)((1 - min_fundamental_share) * (double)n_points);
    for (int harmonic = MAX_HARMONIC; harmonic > 1; harmonic--) {
        size_t n_misses = 0;
        for (size_t i = 0; i < n_points && n_misses <= max_misses; i++)
            n_misses += !fundamental_of(spectrogram, first_column + i, &points[i], harmonic).voiced;
        if (n_misses <= max_misses)
            return harmonic;
    }
    return 1;
}

bool harmonics_find_fundamental(const struct spectrogram *spectrogram, struct span span,
                                struct contour *contour)
{
    struct contour_point *points = contour->points;
    size_t n_voiced = 0;
    size_t n_below = 0;
    for (size_t first = 0, end; first < contour->n_points; first = end) {
        end = find_note_end(contour, first);
        if (!points[first].voiced)
            continue;
        n_voiced += end - first;
        int harmonic = find_harmonic(spectrogram, span.first + first, points + first, end - first);
        for (size_t i = first; i < end && harmonic > 1; i++) {
            float pitch_hz = points[i].pitch_hz / (float)harmonic;
            size_t bin = (size_t)(pitch_hz / (float)spectrogram->bin_hz + 0.5F);
            n_below += bin < spectrogram->low_bin;
            points[i] =
                contour_point_at(spectrogram, spectrogram_column(spectrogram, span.first + i), bin);
            points[i].pitch_hz = pitch_hz;
        }
    }
    if (2 * n_below > n_voiced)
        return false;
    for (size_t i = 0; i < contour->n_points; i++)
        points[i].voiced &= points[i].bin >= spectrogram->low_bin || !n_below;
    return true;
}

/* Multiples of half the pitch are related: the harmonics, and those of a subharmonic. A recorder
 * mirrors any that lie above half its rate. */
static bool are_related(const struct spectrogram *spectrogram, const struct contour_point *point,
                        size_t other_bin)
{
    float half_bins = point->pitch_hz / (float)spectrogram->bin_hz / 2;
    for (size_t halves = 1; halves <= 2 * (size_t)MAX_RELATED_HARMONIC; halves++) {
        float bin = (float)halves * half_bins;
        bin = halves % 2 ? bin : folded_bin(spectrogram, bin);
        if (fabsf((float)other_bin - bin) < (halves == 2 ? 2 * VALLEY_BINS : 1 + (float)halves / 2))
            return true;
    }
    return false;
}

/* Returns the loudest bin that is neither related to the point nor an echo, if it is a ridge, or
 * else 0. `peaks` has each bin's highest power until a moment ago, and `scratch` is as long. */
VECTORISED static size_t find_second_ridge(const struct spectrogram *spectrogram,
                                           struct column column, const struct contour_point *point,
                                           const float *peaks, float *scratch)
{
    size_t low_bin = spectrogram->low_bin;
    size_t n_bins = spectrogram->high_bin - low_bin;
    const float *power = column.power + low_bin;
    const float *noise = column.noise + low_bin;
    float min_power = min_power_share * point->power;
#pragma omp simd
    for (size_t i = 0; i < n_bins; i++) {
        float needed = larger(larger(min_ridge_snr * noise[i], min_power), echo_share * peaks[i]);
        scratch[i] = power[i] > needed ? power[i] : 0;
    }
    for (;;) {
        size_t place = vector_peak(scratch, n_bins);
        if (scratch[place] == 0)
            return 0;
        if (!are_related(spectrogram, point, low_bin + place))
            return is_ridge(spectrogram, column, low_bin + place) ? low_bin + place : 0;
        size_t first = size_less(place, VALLEY_BINS);
        memset(scratch + first, 0,
               (size_min(place + VALLEY_BINS + 1, n_bins) - first) * sizeof(float));
    }
}

/* For each point, the bin of a second ridge or 0. The caller frees it. */
static size_t *find_second_ridges(const struct spectrogram *spectrogram, struct span span,
                                  const struct contour *contour)
{
    size_t n_bins = spectrogram->high_bin - spectrogram->low_bin;
    float *peaks = NEW_ROWS(2 * n_bins);
    size_t *bins = NEW_ARRAY(size_t, contour->n_points);
    for (size_t i = 0; i < contour->n_points; i++) {
        uint64_t earlier = span.first + size_less(i, ECHO_DELAY_COLUMNS);
        const float *before = spectrogram_column(spectrogram, earlier).power + spectrogram->low_bin;
#pragma omp simd
        for (size_t bin = 0; bin < n_bins; bin++)
            peaks[bin] = larger(peaks[bin], before[bin]);
        if (contour->points[i].voiced)
            bins[i] =
                find_second_ridge(spectrogram, spectrogram_column(spectrogram, span.first + i),
                                  &contour->points[i], peaks, peaks + n_bins);
    }
    free(peaks);
    return bins;
}

static bool are_near(size_t bin, size_t other_bin)
{
    return bin && other_bin && fabsf((float)bin - (float)other_bin) <= MAX_STEP_BINS;
}

/* The longest stretch in which two ridges run on unbroken, whichever of them the contour is on. */
static struct span find_longest_overlap(const struct contour *contour, const size_t *second_bins)
{
    struct span longest = {0};
    size_t first = 0;
    size_t last = 0;
    for (size_t i = 0; i < contour->n_points; i++) {
        if (!second_bins[i])
            continue;
        bool goes_on = i - last <= ECHO_DELAY_COLUMNS && second_bins[last] &&
                       (are_near(second_bins[i], second_bins[last]) ||
                        are_near(second_bins[i], contour->points[last].bin));
        first = goes_on ? first : i;
        last = i;
        if (last + 1 - first > span_length(longest))
            longest = (struct span){first, last + 1};
    }
    return longest;
}

bool harmonics_separate_overlap(const struct spectrogram *spectrogram, struct span span,
                                struct contour *contour)
{
    size_t *second_bins = find_second_ridges(spectrogram, span, contour);
    struct span overlap = find_longest_overlap(contour, second_bins);
    free(second_bins);
    if ((double)span_length(overlap) * spectrogram->hop_ms < min_overlap_ms)
        return false;
    /* Which notes belong together cannot be known, so only the loudest is kept. */
    struct span loudest = {0};
    float max_energy = 0;
    for (size_t first = 0, end; first < contour->n_points; first = end) {
        end = find_note_end(contour, first);
        float energy = 0;
        for (size_t i = first; i < end && contour->points[first].voiced; i++)
            energy += contour->points[i].power;
        if (energy > max_energy) {
            max_energy = energy;
            loudest = (struct span){first, end};
        }
    }
    for (size_t i = 0; i < contour->n_points; i++)
        contour->points[i].voiced = i >= loudest.first && i < loudest.end;
    return true;
}
