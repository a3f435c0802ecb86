#include "core/listen/copy_fit.h"

enum {
    MAX_POINTS = 160,
    MIN_POINTS = 3,
    EARLY_COLUMNS = 4,
    /* Echo takes this long to build up. The lag that it gives may be too long by the second. */
    BUILD_UP_COLUMNS = 24,
    LATE_COLUMNS = 8,
    MIN_ARRIVALS = 2,
};
/* A point is tested if its copy should stand this far above the noise. A point that is much louder
 * than expected is covered by another sound. One that is much fainter is missing or absent. */
static const float audible_snr_db = 10;
static const float covered_db = 5;
static const float missing_db = 10;
static const float absent_db = 18;
/* A true copy is never absent for so large a share of the ridge, however well the rest fits. */
static const double max_absent_share = 0.12;
/* A peak is the cage's own if it is this much louder than a copy, and than the copy's echo. */
static const float own_db = 14;
/* Two animals that call alike differ in pitch by about this much at the same moment. */
static const float chance_hz = 400;
/* Noise and echo move the pitch of a true copy by up to this much. */
static const float blur_hz = 100;
/* The log cannot show smaller differences than these. */
static const float finest_hz = 8;
static const float finest_db = 0.5F;
static const float max_step_hz = 1500; /* A larger step between columns is a jump, and no slope. */
/* The error of a fit is that of its point at this quantile, since echo spoils some points. */
static const double error_quantile = 0.6;
/* A call has an independent detail in each stretch of this length, up to a limit, because animals
 * of one kind share the outline of their calls. A poor fit counts for longer than a good one. */
static const double detail_ms = 10;
static const double max_details = 4;
static const double max_misses = 8;
/* A point is present if its pitch is this far above the noise while echo builds up. It is also an
 * arrival if it has risen by the second of these, and is not louder than expected by the third. */
static const float present_snr_db = 6, arrival_rise_db = 8, max_arrival_db = 10;
/* Arrivals count only if this share of the ridge is present. Animals that call alike and in one
 * rhythm have some by chance, so each stretch of them counts for little. */
static const double min_present_share = 0.8;
static const double max_arrival_evidence = 2;

/* The points of the neighbour's ridge that test something. An error or a level is the value here
 * less the value there, and a slope is the change since the column before. */
struct ridge {
    size_t n, n_absent, n_present, n_arrivals;
    float there_hz[MAX_POINTS], slope_hz[MAX_POINTS], there_db[MAX_POINTS];
    float error_hz[MAX_POINTS], level_db[MAX_POINTS];
    bool is_found[MAX_POINTS];
    /* For each point that is present, this compares the highest levels while echo builds up. */
    float peak_level_db[MAX_POINTS];
};

/* The neighbour's loudest peak in one column, and the loudest bin near its pitch here. */
struct ridge_point {
    struct peak there;
    size_t bin;     /* It is 0 if the peak should not be plain to hear. */
    float extra_db; /* How much louder it is here than expected. */
};

static struct ridge_point point_at(const struct recent_sound *sound,
                                   const struct coupling *coupling, int64_t there, uint64_t column)
{
    struct peak peaks[MAX_PEAKS];
    if (!peak_log_read(coupling->from->log, there, peaks) || !peaks[0].is_steady)
        return (struct ridge_point){0};
    size_t bin = recent_bin(sound, peaks[0].hz);
    float expected_db = peaks[0].level_db + coupling->level_db;
    if (!bin || expected_db < recent_floor_db(sound, bin) + audible_snr_db)
        return (struct ridge_point){0};
    const float *power = spectrogram_column(sound->spectrogram, column).power;
    size_t higher = power[bin - 1] > power[bin + 1] ? bin - 1 : bin + 1;
    bin = power[higher] > power[bin] ? higher : bin;
    return (struct ridge_point){peaks[0], bin, recent_level_db(sound, column, bin) - expected_db};
}

static bool had_it_louder(const struct peak_log *log, int64_t column, struct peak peak)
{
    return peak_log_level_db(log, column - ECHO_COLUMNS, column + EARLY_COLUMNS, peak.hz) >
           peak.level_db;
}

/* The neighbour's peak may be only its copy of a sound that another microphone has had louder: this
 * one, or any that it is known to overhear. Such a sound does not arrive as the coupling says, and
 * a wall may stop it, so it tests nothing. */
static bool is_second_hand(const struct recent_sound *sound, const struct coupling *coupling,
                           struct peak there, uint64_t column)
{
    if (had_it_louder(sound->log, sound->first_logged + (int64_t)column, there))
        return true;
    double there_s = recent_time_s(sound, column) - coupling->lag_s;
    struct logged_leak leaks[MAX_LEAKS];
    for (size_t i = peak_log_leaks(coupling->from->log, leaks); i--;) {
        const struct peak_log *log = leaks[i].from->log;
        if (had_it_louder(log, log_column_at(peak_log_clock(log), there_s - leaks[i].lag_s), there))
            return true;
    }
    return false;
}

bool copy_fit_is_absent(const struct recent_sound *sound, const struct coupling *coupling,
                        int64_t there, uint64_t column)
{
    struct ridge_point point = point_at(sound, coupling, there, column);
    return point.extra_db < -absent_db && !is_second_hand(sound, coupling, point.there, column);
}

/* Returns the highest level of a bin in those coarse columns of the span that are kept. */
static float highest_db(const struct recent_sound *sound, struct span span, size_t bin)
{
    const struct spectrogram *spectrogram = sound->spectrogram;
    size_t stride = spectrogram->coarse_stride;
    uint64_t first = round_up(size_max(span.first, spectrogram_oldest_column(spectrogram)), stride);
    float highest = 1e-30F;
    for (uint64_t column = first; column < size_min(span.end, spectrogram->n_columns);
         column += stride)
        highest = larger(highest, ridge_power(spectrogram_column(spectrogram, column).power, bin));
    return DB_PER_DOUBLING * quick_log2(highest);
}

static void note_presence(struct ridge *ridge, const struct recent_sound *sound,
                          const struct coupling *coupling, struct ridge_point point, int64_t there,
                          uint64_t column)
{
    float expected_db = point.there.level_db + coupling->level_db;
    float after_db =
        larger(expected_db + point.extra_db,
               highest_db(sound, (struct span){column, column + BUILD_UP_COLUMNS}, point.bin));
    if (after_db <=
        larger(expected_db - missing_db, recent_floor_db(sound, point.bin) + present_snr_db))
        return;
    /* The envelope has the level of one bin, and a peak that of three. */
    float there_db =
        peak_log_level_db(coupling->from->log, there, there + BUILD_UP_COLUMNS, point.there.hz) +
        (float)power_to_db(HANN_NOISE_BANDWIDTH_BINS);
    ridge->peak_level_db[ridge->n_present++] = after_db - larger(there_db, point.there.level_db);
    struct span before = {size_less(column, BUILD_UP_COLUMNS), size_less(column, LATE_COLUMNS)};
    ridge->n_arrivals += after_db < expected_db + max_arrival_db &&
                         after_db > highest_db(sound, before, point.bin) + arrival_rise_db;
}

static void add_point(struct ridge *ridge, const struct recent_sound *sound,
                      const struct coupling *coupling, int64_t there, uint64_t column)
{
    struct ridge_point point = point_at(sound, coupling, there, column);
    if (!point.bin || point.extra_db > covered_db ||
        is_second_hand(sound, coupling, point.there, column))
        return;
    struct peak before[MAX_PEAKS];
    float hz = point.there.hz;
    float slope_hz = peak_log_read(coupling->from->log, there - 1, before) ? hz - before[0].hz : 0;
    struct column cells = spectrogram_column(sound->spectrogram, column);
    float error_hz = contour_point_at(sound->spectrogram, cells, point.bin).pitch_hz - hz;
    size_t i = ridge->n++;
    ridge->there_hz[i] = hz;
    ridge->there_db[i] = point.there.level_db;
    ridge->slope_hz[i] = fabsf(slope_hz) < max_step_hz ? slope_hz : 0;
    ridge->error_hz[i] = error_hz;
    ridge->level_db[i] = coupling->level_db + point.extra_db;
    ridge->is_found[i] = point.extra_db > -missing_db && fabsf(error_hz) < chance_hz;
    ridge->n_absent += point.extra_db < -absent_db;
    note_presence(ridge, sound, coupling, point, there, column);
}

/* The lag is known to the nearest column. The rest of it shows as an error in proportion to the
 * slope, which least squares takes out. */
static void remove_part_column(struct ridge *ridge)
{
    float product = 0, square = 1;
    for (size_t i = 0; i < ridge->n; i++)
        if (ridge->is_found[i]) {
            product += ridge->error_hz[i] * ridge->slope_hz[i];
            square += ridge->slope_hz[i] * ridge->slope_hz[i];
        }
    float part = (float)clamp(product / square, -0.5, 0.5);
    for (size_t i = 0; i < ridge->n; i++)
        ridge->error_hz[i] -= part * ridge->slope_hz[i];
}

/* Returns how far the values typically lie from `centre`. It overwrites them. */
static float deviation(float *values, size_t n, float centre)
{
    for (size_t i = 0; i < n; i++)
        values[i] = fabsf(values[i] - centre);
    return vector_quantile(values, n, error_quantile);
}

static float spread(float *values, size_t n)
{
    return deviation(values, n, vector_quantile(values, n, 0.5));
}

/* Each detail that is matched to within a tenth of its size is ten times likelier for a copy. The
 * details are the ways in which pitch and level move, so the same steady pitch shows nothing. Echo
 * blurs the level of a true copy, so that never counts against it. */
static float weigh(struct ridge *ridge, double duration_ms)
{
    size_t n = ridge->n;
    for (size_t i = 0; i < n; i++)
        ridge->error_hz[i] = ridge->is_found[i] ? ridge->error_hz[i] : 2 * chance_hz;
    float error_hz = larger(deviation(ridge->error_hz, n, 0), finest_hz);
    float error_db = larger(spread(ridge->level_db, n), finest_db);
    float moves_hz =
        (float)clamp(spread(ridge->there_hz, n), smaller(error_hz, blur_hz), chance_hz);
    float moves_db = larger(spread(ridge->there_db, n), error_db);
    float of_level = error_hz < blur_hz ? logf(moves_db / error_db) / 2 : 0;
    float of_detail = logf(moves_hz / error_hz) + of_level;
    return of_detail *
           (float)fmin(duration_ms / detail_ms, of_detail > 0 ? max_details : max_misses);
}

struct copy_fit copy_fit(const struct recent_sound *sound, const struct coupling *coupling,
                         struct span span)
{
    const struct spectrogram *spectrogram = sound->spectrogram;
    uint64_t first = size_max(span.first, spectrogram_oldest_column(spectrogram));
    uint64_t end = size_min(span.end, spectrogram->n_columns);
    size_t stride = size_max(2, size_less(end, first) / MAX_POINTS + 1);
    struct log_clock clock = peak_log_clock(coupling->from->log);
    struct ridge ridge;
    ridge.n = ridge.n_absent = ridge.n_present = ridge.n_arrivals = 0;
    for (uint64_t column = first; column < end; column += stride)
        add_point(&ridge, sound, coupling, coupled_column(sound, coupling, clock, column), column);
    if (ridge.n < MIN_POINTS)
        return (struct copy_fit){.level_db = coupling->level_db};

    struct copy_fit fit = {.n_expected = ridge.n, .n_present = ridge.n_present};
    fit.level_db = ridge.n_present ? vector_quantile(ridge.peak_level_db, ridge.n_present, 0.5)
                                   : coupling->level_db;
    remove_part_column(&ridge);
    double point_ms = (double)stride * spectrogram->hop_ms;
    fit.evidence = weigh(&ridge, (double)ridge.n * point_ms);
    if (ridge.n_arrivals >= MIN_ARRIVALS &&
        (double)ridge.n_present >= min_present_share * (double)ridge.n)
        fit.evidence =
            larger(fit.evidence, (float)fmin((double)ridge.n_arrivals * point_ms / detail_ms,
                                             max_arrival_evidence));
    if ((double)ridge.n_absent > max_absent_share * (double)ridge.n)
        fit.evidence = smaller(
            fit.evidence, (float)-fmin((double)ridge.n_absent * point_ms / detail_ms, max_misses));
    return fit;
}

bool copy_fit_explains_peak(const struct recent_sound *sound, const struct coupling *coupling,
                            uint64_t column, struct peak peak, int64_t n_echo_columns)
{
    const struct peak_log *log = coupling->from->log;
    int64_t there = coupled_column(sound, coupling, peak_log_clock(log), column);
    float there_db = peak_log_level_db(log, there - n_echo_columns, there + EARLY_COLUMNS, peak.hz);
    return peak.level_db <= there_db + coupling->level_db + own_db;
}

static bool is_own_peak(const struct recent_sound *sound, const struct coupling *couplings,
                        size_t n_couplings, uint64_t column, struct peak peak)
{
    size_t bin = recent_bin(sound, peak.hz);
    bool is_own = peak.is_steady && spectrogram_column(sound->cleaned, column).power[bin] >=
                                        spectrogram_column(sound->spectrogram, column).power[bin];
    for (size_t i = 0; is_own && i < n_couplings; i++)
        is_own = !copy_fit_explains_peak(sound, &couplings[i], column, peak, ECHO_COLUMNS);
    return is_own;
}

size_t copy_fit_count_own_columns(const struct recent_sound *sound,
                                  const struct coupling *couplings, size_t n_couplings,
                                  struct span span)
{
    size_t n_own = 0;
    for (uint64_t column = span.first; column < span.end; column++) {
        struct peak peaks[MAX_PEAKS];
        size_t n = peak_log_read(sound->log, sound->first_logged + (int64_t)column, peaks);
        while (n && !is_own_peak(sound, couplings, n_couplings, column, peaks[n - 1]))
            n--;
        n_own += n > 0;
    }
    return n_own;
}
