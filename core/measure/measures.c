#include "core/measure/measures.h"

#include "core/measure/call_shape.h"
#include "core/measure/jumps.h"
#include "core/measure/timbre.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

const struct measure_format measure_formats[N_MEASURES] = {
    [MEASURE_DURATION_MS] = {"duration_ms", 2},
    [MEASURE_INTERVAL_MS] = {"interval_ms", 2},
    [MEASURE_START_HZ] = {"start_hz", 0},
    [MEASURE_END_HZ] = {"end_hz", 0},
    [MEASURE_MIN_HZ] = {"min_hz", 0},
    [MEASURE_MAX_HZ] = {"max_hz", 0},
    [MEASURE_MEAN_HZ] = {"mean_hz", 0},
    [MEASURE_MEDIAN_HZ] = {"median_hz", 0},
    [MEASURE_PEAK_HZ] = {"peak_hz", 0},
    [MEASURE_BANDWIDTH_HZ] = {"bandwidth_hz", 0},
    [MEASURE_SD_HZ] = {"sd_hz", 0},
    [MEASURE_SLOPE_HZ_PER_MS] = {"slope_hz_per_ms", 1},
    [MEASURE_SINUOSITY] = {"sinuosity", 3},
    [MEASURE_PEAK_DBFS] = {"peak_dbfs", 1},
    [MEASURE_MEAN_DBFS] = {"mean_dbfs", 1},
    [MEASURE_ENERGY_DB] = {"energy_db", 1},
    [MEASURE_DENSITY_DB_PER_HZ] = {"density_db_per_hz", 1},
    [MEASURE_SNR_DB] = {"snr_db", 1},
    [MEASURE_TONALITY] = {"tonality", 3},
    [MEASURE_PURITY] = {"purity", 3},
    [MEASURE_WIENER_ENTROPY] = {"wiener_entropy", 3, .is_song_only = true},
    [MEASURE_MEAN_FREQUENCY_HZ] = {"mean_frequency_hz", 0, .is_song_only = true},
    [MEASURE_FM_DEG] = {"fm_deg", 1, .is_song_only = true},
    [MEASURE_F0_HZ] = {"f0_hz", 1, .is_song_only = true},
    [MEASURE_GOODNESS_OF_PITCH] = {"goodness_of_pitch", 3, .is_song_only = true},
    [MEASURE_AM_DB_PER_MS] = {"am_db_per_ms", 3, .is_song_only = true},
};

/* Sinuosity is measured between points this far apart, which keeps jitter out of it. */
static const double sinuosity_step_ms = 2;

static void measure_pitch_range(const struct contour *contour, double *values)
{
    float *pitches_hz = NEW_ARRAY(float, contour->n_points);
    size_t count = 0;
    float peak_power = 0;
    for (const struct contour_point *point = contour->points;
         point < contour->points + contour->n_points; point++) {
        if (!point->voiced)
            continue;
        pitches_hz[count++] = point->pitch_hz;
        if (point->power > peak_power) {
            peak_power = point->power;
            values[MEASURE_PEAK_HZ] = point->pitch_hz;
        }
    }
    values[MEASURE_START_HZ] = pitches_hz[0];
    values[MEASURE_END_HZ] = pitches_hz[count - 1];
    values[MEASURE_MEDIAN_HZ] = vector_quantile(pitches_hz, count, 0.5);
    values[MEASURE_MIN_HZ] = pitches_hz[0]; /* the quantile has sorted them */
    values[MEASURE_MAX_HZ] = pitches_hz[count - 1];
    values[MEASURE_BANDWIDTH_HZ] = pitches_hz[count - 1] - pitches_hz[0];
    free(pitches_hz);
}

/* The mean, the standard deviation and the least-squares slope. */
static void measure_pitch_trend(const struct contour *contour, double hop_ms, double *values)
{
    double n = 0, time = 0, pitch = 0, time_squared = 0, pitch_squared = 0, product = 0;
    for (size_t i = 0; i < contour->n_points; i++) {
        if (!contour->points[i].voiced)
            continue;
        double time_ms = (double)i * hop_ms;
        double pitch_hz = contour->points[i].pitch_hz;
        n++;
        time += time_ms;
        pitch += pitch_hz;
        time_squared += time_ms * time_ms;
        pitch_squared += pitch_hz * pitch_hz;
        product += time_ms * pitch_hz;
    }
    values[MEASURE_MEAN_HZ] = pitch / n;
    values[MEASURE_SD_HZ] = sqrt(fmax(0, pitch_squared / n - pow(pitch / n, 2)));
    values[MEASURE_SLOPE_HZ_PER_MS] =
        n > 1 ? (n * product - time * pitch) / (n * time_squared - time * time) : 0;
}

/* The Euclidean distance between two points, in a plane of ms and kHz. */
static double distance(const struct contour *contour, size_t from, size_t to, double hop_ms)
{
    double rise_khz = (contour->points[to].pitch_hz - contour->points[from].pitch_hz) / 1e3;
    return hypot((double)(to - from) * hop_ms, rise_khz);
}

static double sinuosity(const struct contour *contour, double hop_ms)
{
    size_t first = 0;
    size_t last = contour->n_points - 1;
    while (!contour->points[first].voiced)
        first++;
    while (!contour->points[last].voiced)
        last--;

    double path = 0;
    for (size_t from = first, to = first + 1; to <= last; to++)
        if (to == last || (contour->points[to].voiced &&
                           ((double)(to - from) + 0.5) * hop_ms >= sinuosity_step_ms)) {
            path += distance(contour, from, to, hop_ms);
            from = to;
        }
    return last > first ? path / distance(contour, first, last, hop_ms) : 1;
}

struct measures measures_take(const struct detector_config *config,
                              const struct spectrogram *spectrogram, struct span span,
                              const struct contour *contour, double duration_ms)
{
    struct measures measures = {0};
    double *values = measures.values;
    for (size_t measure = 0; measure < N_MEASURES; measure++)
        values[measure] = NAN;
    values[MEASURE_DURATION_MS] = duration_ms;
    measure_pitch_range(contour, values);
    measure_pitch_trend(contour, spectrogram->hop_ms, values);
    values[MEASURE_SINUOSITY] = sinuosity(contour, spectrogram->hop_ms);
    timbre_measure(config->kind, spectrogram, span, contour, values);
    measures.harmonic = timbre_has_harmonic(spectrogram, span, contour);
    if (config->kind == CALL_WHISTLE) {
        jumps_classify(contour, spectrogram->hop_ms, config->shapes.jump_hz, measures.jump_class,
                       MAX_JUMPS);
        measures.shape = call_shape_of(config, contour, spectrogram->hop_ms, &measures);
        measures.rat_class = config->is_rat ? rat_class_of(&measures) : RAT_NONE;
    }
    return measures;
}
