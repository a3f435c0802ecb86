#include "core/spectrum/spectrogram.h"

#include "core/memory.h"
#include "core/spectrum/row_pool.h"

#include <fftw3.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    MIN_WINDOW_FRAMES = 32,
};

/* Hiss that is added after clipping leaves a flat top within this share of the peak. */
static const float flat_top_share = 0.96F;

/* Pairs of samples are transformed as complex numbers, and the spectra of the even and the odd ones
 * are then combined. That takes two thirds of the time of FFTW's own real transform. */
struct transform {
    fftwf_plan plan;
    float *window, *windowed;
    fftwf_complex *spectrum; /* with room to repeat its first bin at the end */
    float *mirror;           /* The upper half of the spectrum is put here in reverse. */
    float *cosines, *sines;
    /* The next window begins at audio[start]. At the end of the buffer it is moved to the front,
     * and so the windows of the columns before it stay whole until they are overwritten in turn. */
    float *audio;
    size_t start, filled, capacity;
    const float *windows[PENDING_COLUMNS]; /* It has those of the latest columns. */
    uint64_t n_columns;
};

/* FFTW's planner may be used by only one thread at a time. FFTW can lock it too, but only through
 * a setting for the whole process, which a library must not change. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

static bool has_only_small_factors(size_t size)
{
    for (size_t factor = 2; factor <= 7; factor++)
        while (size % factor == 0)
            size /= factor;
    return size == 1;
}

/* The even size nearest to `wanted` that FFTW transforms quickly. */
static size_t fast_fft_size(double wanted)
{
    size_t even = 2 * (size_t)lround(wanted / 2);
    for (size_t step = 0;; step += 2) {
        if (has_only_small_factors(even + step))
            return even + step;
        if (has_only_small_factors(even - step))
            return even - step;
    }
}

static struct transform *transform_create(size_t size, size_t hop_frames)
{
    struct transform *transform = NEW(struct transform);
    transform->capacity = 2 * size + PENDING_COLUMNS * hop_frames;
    transform->audio = NEW_ROWS(transform->capacity);
    transform->window = NEW_ROWS(size);
    transform->windowed = NEW_ROWS(size);
    size_t half = size / 2;
    transform->spectrum = memory_aligned((half + 1) * sizeof *transform->spectrum);
    transform->mirror = NEW_ROWS(half + 2);
    transform->cosines = NEW_ROWS(half);
    transform->sines = NEW_ROWS(half);
    for (size_t bin = 0; bin < half; bin++) {
        transform->cosines[bin] = (float)cos(M_PI * (double)bin / (double)half);
        transform->sines[bin] = (float)sin(M_PI * (double)bin / (double)half);
    }
    /* A measured plan would make results depend on the machine's load. */
    pthread_mutex_lock(&planner_lock);
    transform->plan = fftwf_plan_dft_1d((int)half, (fftwf_complex *)transform->windowed,
                                        transform->spectrum, FFTW_FORWARD, FFTW_ESTIMATE);
    pthread_mutex_unlock(&planner_lock);

    /* A Hann window's gain is size / 2, and half of a sine's amplitude is at its negative
     * frequency. Combining the two spectra doubles it. */
    double scale = 2 / ((double)size * sqrt(HANN_NOISE_BANDWIDTH_BINS));
    for (size_t i = 0; i < size; i++)
        transform->window[i] = (float)(scale * pow(sin(M_PI * (double)i / (double)size), 2));
    return transform;
}

size_t spectrogram_hop_frames(const struct detector_config *config, uint32_t rate_hz)
{
    return (size_t)lround(config->hop_ms * rate_hz / 1e3);
}

static size_t row_floats(const struct spectrogram *self)
{
    return self->n_bins + SPECTROGRAM_BIN_GROUP;
}

static void prepare_rows(struct spectrogram *self, size_t kept_columns)
{
    self->kept_columns = kept_columns;
    self->rows = NEW_ARRAY(struct column_rows, kept_columns);
    self->shared_noise = NEW_ROWS(row_floats(self));
    self->pool = row_pool_create(row_floats(self), kept_columns);
}

static struct column_rows *rows_of(const struct spectrogram *self, uint64_t column)
{
    return &self->rows[column % self->kept_columns];
}

/* Returns the number of a new column, which has no rows yet, and takes the place of the oldest. */
static uint64_t advance(struct spectrogram *self)
{
    *rows_of(self, self->n_columns) = (struct column_rows){0};
    row_pool_advance(self->pool);
    return self->n_columns++;
}

static void forget_columns(struct spectrogram *self)
{
    self->n_columns = 0;
    memset(self->rows, 0, self->kept_columns * sizeof *self->rows);
    row_pool_clear(self->pool);
}

struct spectrogram *spectrogram_create(const struct detector_config *config, uint32_t rate_hz,
                                       double kept_ms)
{
    struct spectrogram *self = NEW(struct spectrogram);
    self->rate_hz = rate_hz;
    self->window_frames = fast_fft_size(fmax(config->window_ms * rate_hz / 1e3, MIN_WINDOW_FRAMES));
    self->hop_frames = spectrogram_hop_frames(config, rate_hz);
    self->hop_ms = 1e3 * (double)self->hop_frames / rate_hz;
    self->bin_hz = rate_hz / (double)self->window_frames;
    self->n_bins = round_up(self->window_frames / 2, SPECTROGRAM_BIN_GROUP);
    /* A DC offset reaches bins 0 and 1, and no others. */
    self->low_bin = size_max(2, (size_t)lround(config->low_hz / self->bin_hz));
    self->high_bin = size_max(self->low_bin + 1,
                              (size_t)lround(detector_high_hz(config, rate_hz) / self->bin_hz));
    /* Smoothing looks one bin further. */
    self->high_bin = size_min(self->high_bin, self->n_bins - 1);
    self->low_bin = size_min(self->low_bin, self->high_bin - 1);
    self->coarse_stride = config->kind == CALL_WHISTLE ? 2 : 1;
    prepare_rows(self, spectrogram_columns_in(self, kept_ms));
    self->transform = transform_create(self->window_frames, self->hop_frames);
    return self;
}

struct spectrogram *spectrogram_like(const struct spectrogram *spectrogram, size_t kept_columns)
{
    struct spectrogram *like = memory_copy(spectrogram, 1, sizeof *like);
    like->transform = NULL;
    like->original = NULL;
    prepare_rows(like, kept_columns);
    return like;
}

void spectrogram_follow(struct spectrogram *spectrogram, uint64_t first_column)
{
    if (first_column != spectrogram->n_columns)
        forget_columns(spectrogram);
    spectrogram->first_frame = spectrogram->original->first_frame;
    for (spectrogram->n_columns = first_column;
         spectrogram->n_columns < spectrogram->original->n_columns;)
        advance(spectrogram);
}

static void transform_destroy(struct transform *transform)
{
    if (!transform)
        return;
    pthread_mutex_lock(&planner_lock);
    fftwf_destroy_plan(transform->plan);
    pthread_mutex_unlock(&planner_lock);
    free(transform->windowed);
    free(transform->spectrum);
    free(transform->mirror);
    free(transform->cosines);
    free(transform->sines);
    free(transform->window);
    free(transform->audio);
    free(transform);
}

void spectrogram_destroy(struct spectrogram *spectrogram)
{
    if (!spectrogram)
        return;
    transform_destroy(spectrogram->transform);
    row_pool_destroy(spectrogram->pool);
    free(spectrogram->shared_noise);
    free(spectrogram->rows);
    free(spectrogram);
}

/* Each bin of the lower half is combined with the one that mirrors it from the top of the spectrum,
 * which gives the power of both. The upper half is reversed before and after, so that the main loop
 * runs forwards and vectorises. This writes one value more than `half`: that of half the rate. */
VECTORISED static void combine_powers(struct transform transform, size_t half,
                                      float *restrict power)
{
    typedef uint64_t __attribute__((may_alias)) whole_bin;
    whole_bin *restrict spectrum = (whole_bin *)transform.spectrum;
    whole_bin *restrict reversed = (whole_bin *)transform.mirror;
    size_t n_pairs = half / 2 + 1;
    spectrum[half] = spectrum[0];
    for (size_t bin = 0; bin < n_pairs; bin++)
        reversed[bin] = spectrum[half - bin];

    const float *low = (const float *)spectrum, *high = (const float *)reversed;
    float *restrict mirrored_power = transform.windowed;
#pragma omp simd
    for (size_t bin = 0; bin < n_pairs; bin++) {
        float real = low[2 * bin], imaginary = low[2 * bin + 1];
        float mirror_real = high[2 * bin], mirror_imaginary = high[2 * bin + 1];
        float even_x = real + mirror_real, even_y = imaginary - mirror_imaginary;
        float odd_x = imaginary + mirror_imaginary, odd_y = mirror_real - real;
        float x = transform.cosines[bin] * odd_x + transform.sines[bin] * odd_y;
        float y = transform.cosines[bin] * odd_y - transform.sines[bin] * odd_x;
        power[bin] = (even_x + x) * (even_x + x) + (even_y + y) * (even_y + y);
        mirrored_power[bin] = (even_x - x) * (even_x - x) + (even_y - y) * (even_y - y);
    }
    for (size_t bin = 0; bin < n_pairs; bin++)
        power[half - bin] = mirrored_power[bin];
}

/* The kept columns outgrow the cache, so what is about to be used is loaded beforehand. */
static void prefetch(const float *values, size_t count)
{
    for (size_t i = 0; i < count; i += CACHE_LINE_BYTES / sizeof *values)
        __builtin_prefetch(values + i);
}

VECTORISED static void transform_window(const struct spectrogram *self, const float *audio,
                                        struct column column)
{
    struct transform *transform = self->transform;
    float *windowed = transform->windowed;
    const float *window = transform->window;
#pragma omp simd
    for (size_t i = 0; i < self->window_frames; i++)
        windowed[i] = audio[i] * window[i];
    prefetch(column.power, row_floats(self));
    fftwf_execute(transform->plan);

    /* The bins that only fill the last group have no power. */
    memset(column.power + self->n_bins - SPECTROGRAM_BIN_GROUP, 0,
           2 * sizeof(float[SPECTROGRAM_BIN_GROUP]));
    combine_powers(*transform, self->window_frames / 2, column.power);

    const float *hop = audio + (self->window_frames - self->hop_frames) / 2;
    *column.peak = vector_largest_size(hop, self->hop_frames);
    float top = flat_top_share * *column.peak;
    int32_t n_flat = 0;
#pragma omp simd reduction(+ : n_flat)
    for (size_t i = 0; i < self->hop_frames; i++)
        n_flat += fabsf(hop[i]) > top;
    *column.flat_share = (float)n_flat / (float)self->hop_frames;
}

static void copy_power(const struct spectrogram *self, struct column from, struct column to)
{
    memcpy(to.power, from.power, row_floats(self) * sizeof *to.power);
}

float *spectrogram_make_pending(const struct spectrogram *spectrogram, uint64_t column)
{
    const struct transform *transform = spectrogram->transform;
    rows_of(spectrogram, column)->power = row_pool_take(spectrogram->pool);
    struct column cells = spectrogram_column(spectrogram, column);
    bool is_coarse = is_on_stride(column, spectrogram->coarse_stride);
    if (spectrogram->original && (is_coarse || !transform))
        copy_power(spectrogram, spectrogram_column(spectrogram->original, column), cells);
    else if (transform && transform->n_columns - 1 - column < PENDING_COLUMNS)
        transform_window(spectrogram, transform->windows[column % PENDING_COLUMNS], cells);
    else if (transform && !is_coarse)
        copy_power(spectrogram, spectrogram_column(spectrogram, column + 1), cells);
    else
        memset(cells.power, 0, row_floats(spectrogram) * sizeof *cells.power);
    return cells.power;
}

struct column spectrogram_column_with_own_noise(const struct spectrogram *spectrogram,
                                                uint64_t column)
{
    struct column_rows *rows = rows_of(spectrogram, column);
    if (!rows->noise) {
        rows->noise = row_pool_take(spectrogram->pool);
        prefetch(rows->noise, spectrogram->n_bins);
    }
    return spectrogram_column(spectrogram, column);
}

static void add_column(struct spectrogram *self, const float *window)
{
    uint64_t column = advance(self);
    self->transform->windows[column % PENDING_COLUMNS] = window;
    self->transform->n_columns = self->n_columns;
    if (is_on_stride(column, self->coarse_stride))
        spectrogram_make_pending(self, column);
}

size_t spectrogram_feed(struct spectrogram *spectrogram, const float *samples, size_t n_frames)
{
    struct transform *transform = spectrogram->transform;
    if (transform->start + spectrogram->window_frames > transform->capacity) {
        transform->filled -= transform->start;
        memmove(transform->audio, transform->audio + transform->start,
                transform->filled * sizeof(float));
        transform->start = 0;
    }
    size_t missing = transform->start + spectrogram->window_frames - transform->filled;
    size_t taken = size_min(missing, n_frames);
    memcpy(transform->audio + transform->filled, samples, taken * sizeof *samples);
    transform->filled += taken;
    if (taken < missing)
        return taken;
    prefetch(samples + taken, size_min(n_frames - taken, spectrogram->hop_frames));
    add_column(spectrogram, transform->audio + transform->start);
    transform->start += spectrogram->hop_frames;
    return taken;
}

void spectrogram_reset(struct spectrogram *spectrogram, uint64_t first_frame)
{
    spectrogram->first_frame = first_frame;
    forget_columns(spectrogram);
    spectrogram->transform->start = spectrogram->transform->filled = 0;
}

size_t spectrogram_columns_in(const struct spectrogram *spectrogram, double duration_ms)
{
    return size_max(1, (size_t)lround(duration_ms / spectrogram->hop_ms));
}

uint64_t spectrogram_frame_of(const struct spectrogram *spectrogram, uint64_t column)
{
    return spectrogram->first_frame + column * spectrogram->hop_frames +
           (spectrogram->window_frames - spectrogram->hop_frames) / 2;
}

static uint64_t nearest_column(const struct spectrogram *spectrogram, uint64_t frame)
{
    uint64_t origin = spectrogram_frame_of(spectrogram, 0);
    uint64_t hop = spectrogram->hop_frames;
    return frame < origin ? 0 : (frame - origin + hop / 2) / hop;
}

struct squeak_segment spectrogram_segment_of(const struct spectrogram *spectrogram,
                                             struct span span)
{
    return (struct squeak_segment){span.first ? spectrogram_frame_of(spectrogram, span.first)
                                              : spectrogram->first_frame,
                                   spectrogram_frame_of(spectrogram, span.end)};
}

struct span spectrogram_span_of(const struct spectrogram *spectrogram, struct squeak_segment frames)
{
    uint64_t first = nearest_column(spectrogram, frames.onset_frame);
    return (struct span){first,
                         size_max(first + 1, nearest_column(spectrogram, frames.offset_frame))};
}
