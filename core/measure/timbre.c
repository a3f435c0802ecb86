#include "core/measure/timbre.h"

#include "core/measure/measures.h"
#include "core/numbers.h"

static const float min_harmonic_snr = 10; /* a ratio of power */
static const double min_harmonic_ms = 5;
/* A sweep at this rate has a frequency modulation of 45 degrees. */
static const double diagonal_hz_per_ms = 100;

/* Sums over the band, in one column. */
struct band_sums {
    float power, noise, log2_power, moment;
};

VECTORISED static struct band_sums sum_band(const struct spectrogram *spectrogram,
                                            struct column column)
{
    float power = 1e-30F, noise = 0, log2_power = 0, moment = 0;
#pragma omp simd reduction(+ : power, noise, log2_power, moment)
    for (int bin = (int)spectrogram->low_bin; bin < (int)spectrogram->high_bin; bin++) {
        power += column.power[bin];
        noise += column.noise[bin];
        log2_power += quick_log2(column.power[bin] + 1e-30F);
        moment += column.power[bin] * (float)bin;
    }
    return (struct band_sums){
        .power = power, .noise = noise, .log2_power = log2_power, .moment = moment};
}

/* Frequency modulation as in Sound Analysis Pro: the angle whose tangent is the change of magnitude
 * in time over its change in frequency. */
static double modulation_deg(const struct spectrogram *spectrogram, struct span span)
{
    double weighted_deg = 0;
    double total_weight = 0;
    for (uint64_t column = span.first; column + 1 < span.end; column++) {
        const float *now = spectrogram_column(spectrogram, column).power;
        const float *next = spectrogram_column(spectrogram, column + 1).power;
        double in_time = 0;
        double in_frequency = 0;
        for (size_t bin = spectrogram->low_bin; bin + 1 < spectrogram->high_bin; bin++) {
            float rising = sqrtf(next[bin + 1]) - sqrtf(now[bin]);
            float falling = sqrtf(next[bin]) - sqrtf(now[bin + 1]);
            in_time += (rising + falling) * (rising + falling);
            in_frequency += (rising - falling) * (rising - falling);
        }
        double weight = sqrt(in_time + in_frequency);
        weighted_deg += weight * 180 / M_PI *
                        atan2(sqrt(in_time) / spectrogram->hop_ms,
                              sqrt(in_frequency) / spectrogram->bin_hz * diagonal_hz_per_ms);
        total_weight += weight;
    }
    return total_weight > 0 ? weighted_deg / total_weight : 0;
}

void timbre_measure(enum call_kind kind, const struct spectrogram *spectrogram, struct span span,
                    const struct contour *contour, double *values)
{
    float n_bins = (float)(spectrogram->high_bin - spectrogram->low_bin);
    double n_voiced = 0, peak = 0, power = 0, noise = 0, ridge = 0;
    double flatness = 0, log2_flatness = 0, purity = 0, centre_bin = 0;
    for (size_t i = 0; i < contour->n_points; i++) {
        const struct contour_point *point = &contour->points[i];
        if (!point->voiced)
            continue;
        struct band_sums band =
            sum_band(spectrogram, spectrogram_column(spectrogram, span.first + i));
        /* A whistle's power is that of its ridge, since the rest of its wide band is noise. Song's
         * is that of the whole band. */
        float own_power = kind == CALL_SONG ? band.power : point->power;
        float log2_ratio = smaller(0, band.log2_power / n_bins - quick_log2(band.power / n_bins));
        n_voiced++;
        peak = fmax(peak, own_power);
        power += own_power;
        noise += kind == CALL_SONG ? band.noise : point->noise;
        ridge += point->power;
        log2_flatness += log2_ratio;
        flatness += exp2f(log2_ratio);
        purity += smaller(1, point->power / band.power);
        centre_bin += band.moment / band.power;
    }
    values[MEASURE_PEAK_DBFS] = power_to_db(peak);
    values[MEASURE_MEAN_DBFS] = power_to_db(power / n_voiced);
    values[MEASURE_ENERGY_DB] = power_to_db(power * spectrogram->hop_ms / 1e3);
    values[MEASURE_DENSITY_DB_PER_HZ] =
        power_to_db(ridge / n_voiced / (HANN_NOISE_BANDWIDTH_BINS * spectrogram->bin_hz));
    values[MEASURE_SNR_DB] = power_to_db(power / noise);
    values[MEASURE_TONALITY] = 1 - flatness / n_voiced;
    values[MEASURE_PURITY] = purity / n_voiced;
    if (kind == CALL_SONG) {
        values[MEASURE_WIENER_ENTROPY] = M_LN2 * log2_flatness / n_voiced;
        values[MEASURE_MEAN_FREQUENCY_HZ] = centre_bin / n_voiced * spectrogram->bin_hz;
        values[MEASURE_FM_DEG] = modulation_deg(spectrogram, span);
    }
}

/* Whether there is a peak at this pitch that stands out from the noise and from the spectrum a
 * quarter of the way to the next harmonic. Near the top, only the side below is there to compare.
 */
static bool has_ridge_at(const struct spectrogram *spectrogram, struct column column,
                         float pitch_hz, float spacing_hz)
{
    size_t bin = (size_t)(pitch_hz / (float)spectrogram->bin_hz + 0.5F);
    size_t aside = size_max(2, (size_t)(spacing_hz / 4 / (float)spectrogram->bin_hz));
    if (bin < size_max(spectrogram->low_bin, aside + 2) ||
        bin + 1 >= spectrogram->window_frames / 2)
        return false;
    float ridge = larger(column.power[bin], larger(column.power[bin - 1], column.power[bin + 1]));
    size_t above = bin + aside < spectrogram->window_frames / 2 ? bin + aside : bin - aside;
    float beside = (column.power[bin - aside] + column.power[above]) / 2;
    return ridge > min_harmonic_snr * larger(column.noise[bin], beside);
}

bool timbre_has_harmonic(const struct spectrogram *spectrogram, struct span span,
                         const struct contour *contour)
{
    /* run_ms rises with a harmonic and falls without, so scattered chance peaks never add up. */
    double run_ms = 0;
    for (size_t i = 0; i < contour->n_points && run_ms < min_harmonic_ms; i++) {
        struct column column = spectrogram_column(spectrogram, span.first + i);
        float pitch_hz = contour->points[i].pitch_hz;
        bool found = contour->points[i].voiced &&
                     (has_ridge_at(spectrogram, column, 2 * pitch_hz, pitch_hz) ||
                      has_ridge_at(spectrogram, column, pitch_hz / 2, pitch_hz / 2));
        run_ms = fmax(0, run_ms + (found ? spectrogram->hop_ms : -spectrogram->hop_ms));
    }
    return run_ms >= min_harmonic_ms;
}
