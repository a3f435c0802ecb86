#include "core/signal/patch.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

enum {
    RIDGE_REACH_BINS = 4, /* kept on each side of a whistle's contour */
};

/* The cubic convolution kernel (Keys, 1981), with a = -0.5. */
static float cubic(float distance)
{
    float x = fabsf(distance);
    if (x < 1)
        return (1.5F * x - 2.5F) * x * x + 1;
    return x < 2 ? ((-0.5F * x + 2.5F) * x - 4) * x + 2 : 0;
}

/* The weights that resample inputs first..end-1 into one output cell. */
struct taps {
    size_t first, end;
    float centre, width;
};

/* `step` is the number of inputs to an output; above 1 the kernel widens, against aliasing. */
static struct taps taps_at(double centre, double step, size_t first_input, size_t end_input)
{
    double width = fmax(step, 1);
    return (struct taps){
        .first = (size_t)clamp(ceil(centre - 2 * width), (double)first_input, (double)end_input),
        .end = (size_t)clamp(floor(centre + 2 * width) + 1, (double)first_input, (double)end_input),
        .centre = (float)centre,
        .width = (float)width,
    };
}

static float tap_weight(struct taps taps, size_t input)
{
    return cubic(((float)input - taps.centre) / taps.width) / taps.width;
}

/* For each bin, what it adds to each row, and which rows those are. */
struct bin_rows {
    size_t first, end;
    float weights[GRID_ROWS];
};

static struct bin_rows *bin_to_row_weights(const struct detector_config *config,
                                           const struct spectrogram *spectrogram)
{
    struct bin_rows *bins = NEW_ARRAY(struct bin_rows, spectrogram->n_bins);
    double row_hz = (config->grid_high_hz - config->grid_low_hz) / GRID_ROWS;
    for (size_t row = 0; row < GRID_ROWS; row++) {
        double centre_hz = config->grid_low_hz + ((double)row + 0.5) * row_hz;
        struct taps taps = taps_at(centre_hz / spectrogram->bin_hz, row_hz / spectrogram->bin_hz,
                                   spectrogram->low_bin, spectrogram->high_bin);
        for (size_t bin = taps.first; bin < taps.end; bin++) {
            if (!bins[bin].end)
                bins[bin].first = row;
            bins[bin].end = row + 1;
            bins[bin].weights[row] = tap_weight(taps, bin);
        }
    }
    return bins;
}

struct picture picture_draw(const struct detector_config *config,
                            const struct spectrogram *spectrogram, struct span span,
                            const struct contour *contour)
{
    struct picture picture = {.n_columns = span_length(span)};
    picture.columns = memory_zeroed(picture.n_columns, sizeof *picture.columns);
    struct bin_rows *bins = bin_to_row_weights(config, spectrogram);
    for (size_t i = 0; i < picture.n_columns; i++) {
        struct column column = spectrogram_column(spectrogram, span.first + i);
        size_t first = spectrogram->low_bin;
        size_t end = spectrogram->high_bin;
        /* Of a whistle only the ridge is kept. Whether its harmonic or its echo is heard depends
         * on where the animal sits, and must not decide its type. */
        if (config->kind == CALL_WHISTLE) {
            if (!contour->points[i].voiced)
                continue;
            first = size_max(first, size_less(contour->points[i].bin, RIDGE_REACH_BINS));
            end = size_min(end, contour->points[i].bin + RIDGE_REACH_BINS + 1);
        }
        for (size_t bin = first; bin < end; bin++) {
            float db =
                DB_PER_DOUBLING * quick_log2(larger(1, column.power[bin] / column.noise[bin]));
            for (size_t row = bins[bin].first; row < bins[bin].end; row++)
                picture.columns[i][row] += bins[bin].weights[row] * db;
        }
    }
    free(bins);
    return picture;
}

void picture_free(struct picture *picture)
{
    free(picture->columns);
}

/* Column `index` of the picture resized to `count` columns. */
VECTORISED static void resize_column(const struct picture *picture, size_t index, size_t count,
                                     uint8_t *cells)
{
    double step = (double)picture->n_columns / (double)count;
    struct taps taps = taps_at(((double)index + 0.5) * step - 0.5, step, 0, picture->n_columns);
    float sum[GRID_ROWS] = {0};
    float total_weight = 0;
    for (size_t column = taps.first; column < taps.end; column++) {
        float weight = tap_weight(taps, column);
        total_weight += weight;
        for (size_t row = 0; row < GRID_ROWS; row++)
            sum[row] += weight * picture->columns[column][row];
    }
    float scale = 1 / (total_weight * PATCH_STEP_DB);
    for (size_t row = 0; row < GRID_ROWS; row++)
        cells[row] = (uint8_t)smaller(larger(sum[row] * scale + 0.5F, 0), UINT8_MAX);
}

struct patch picture_to_patch(const struct picture *picture, double duration_ms)
{
    struct patch patch = {.duration_ms = (float)(round(duration_ms * 100) / 100),
                          .grid_version = GRID_VERSION};
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        resize_column(picture, column, PATCH_COLUMNS, patch.cells[column]);
    return patch;
}

struct slice *picture_to_slices(const struct picture *picture, double duration_ms, size_t *count)
{
    *count = size_max(1, (size_t)lround(duration_ms / SLICE_MS));
    struct slice *slices = NEW_ARRAY(struct slice, *count);
    for (size_t i = 0; i < *count; i++)
        resize_column(picture, i, *count, slices[i].cells);
    return slices;
}

struct slice *patch_to_slices(const struct patch *patch, size_t *count)
{
    float columns[PATCH_COLUMNS][GRID_ROWS];
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        for (size_t row = 0; row < GRID_ROWS; row++)
            columns[column][row] = PATCH_STEP_DB * (float)patch->cells[column][row];
    return picture_to_slices(&(struct picture){columns, PATCH_COLUMNS}, patch->duration_ms, count);
}

struct patch slices_to_patch(const struct slice *slices, size_t count, size_t stride_bytes)
{
    assert(count > 0);
    struct picture picture = {memory_zeroed(count, sizeof *picture.columns), count};
    for (size_t i = 0; i < count; i++) {
        const struct slice *slice = (const struct slice *)((const char *)slices + i * stride_bytes);
        for (size_t row = 0; row < GRID_ROWS; row++)
            picture.columns[i][row] = PATCH_STEP_DB * (float)slice->cells[row];
    }
    struct patch patch = picture_to_patch(&picture, (double)(count * SLICE_MS));
    picture_free(&picture);
    return patch;
}
