#include "core/measure/patch.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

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

/* What a bin adds to each row, and which rows those are. */
struct bin_rows {
    bool is_known;
    size_t first, end;
    float *weights; /* one for each row from `first` to `end` */
};

/* Each bin's weights are computed when the bin is first drawn, since a whistle touches few bins. */
struct row_weights {
    struct bin_rows *bins;
    float *weights;
    size_t max_rows;
    double first_row_bin, bins_per_row;
};

static struct row_weights row_weights_create(const struct detector_config *config,
                                             const struct spectrogram *spectrogram)
{
    double bins_per_row =
        (config->grid_high_hz - config->grid_low_hz) / GRID_ROWS / spectrogram->bin_hz;
    size_t max_rows = (size_t)fmin(4 * fmax(1, 1 / bins_per_row) + 2, GRID_ROWS);
    return (struct row_weights){.bins = NEW_ARRAY(struct bin_rows, spectrogram->n_bins),
                                .weights = NEW_ARRAY(float, spectrogram->n_bins *max_rows),
                                .max_rows = max_rows,
                                .first_row_bin =
                                    config->grid_low_hz / spectrogram->bin_hz + bins_per_row / 2,
                                .bins_per_row = bins_per_row};
}

static const struct bin_rows *rows_of_bin(const struct row_weights *all, size_t bin)
{
    struct bin_rows *rows = &all->bins[bin];
    if (rows->is_known)
        return rows;
    double width = fmax(all->bins_per_row, 1);
    struct taps taps = taps_at(((double)bin - all->first_row_bin) / all->bins_per_row,
                               1 / all->bins_per_row, 0, GRID_ROWS);
    *rows = (struct bin_rows){true, taps.first, taps.end, all->weights + bin * all->max_rows};
    for (size_t row = taps.first; row < taps.end; row++)
        rows->weights[row - taps.first] =
            cubic(((float)row - taps.centre) / taps.width) / (float)width;
    return rows;
}

struct picture picture_draw(const struct detector_config *config,
                            const struct spectrogram *spectrogram, struct span span,
                            const struct contour *contour)
{
    struct picture picture = {.n_columns = span_length(span)};
    picture.columns = memory_zeroed(picture.n_columns, sizeof *picture.columns);
    struct row_weights weights = row_weights_create(config, spectrogram);
    for (size_t i = 0; i < picture.n_columns; i++) {
        struct column column = spectrogram_column(spectrogram, span.first + i);
        size_t first = spectrogram->low_bin;
        size_t end = spectrogram->high_bin;
        /* Only a whistle's ridge is drawn. The texture describes any sound beside the ridge. */
        if (config->kind == CALL_WHISTLE) {
            if (!contour->points[i].voiced)
                continue;
            first = size_max(first, size_less(contour->points[i].bin, RIDGE_REACH_BINS));
            end = size_min(end, contour->points[i].bin + RIDGE_REACH_BINS + 1);
        }
        for (size_t bin = first; bin < end; bin++) {
            float db =
                DB_PER_DOUBLING * quick_log2(larger(1, column.power[bin] / column.noise[bin]));
            const struct bin_rows *rows = rows_of_bin(&weights, bin);
            for (size_t row = rows->first; row < rows->end; row++)
                picture.columns[i][row] += rows->weights[row - rows->first] * db;
        }
    }
    free(weights.bins);
    free(weights.weights);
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
#pragma omp simd
        for (size_t row = 0; row < GRID_ROWS; row++)
            sum[row] += weight * picture->columns[column][row];
    }
    float scale = 1 / (total_weight * PATCH_STEP_DB);
#pragma omp simd
    for (size_t row = 0; row < GRID_ROWS; row++) {
        int32_t level = (int32_t)(sum[row] * scale + 0.5F);
        level = level < 0 ? 0 : level;
        cells[row] = (uint8_t)(level > UINT8_MAX ? UINT8_MAX : level);
    }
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

struct picture patch_to_picture(const struct patch *patch, float columns[PATCH_COLUMNS][GRID_ROWS])
{
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        for (size_t row = 0; row < GRID_ROWS; row++)
            columns[column][row] = PATCH_STEP_DB * (float)patch->cells[column][row];
    return (struct picture){columns, PATCH_COLUMNS};
}

struct slice *patch_to_slices(const struct patch *patch, size_t *count)
{
    float columns[PATCH_COLUMNS][GRID_ROWS];
    struct picture picture = patch_to_picture(patch, columns);
    return picture_to_slices(&picture, patch->duration_ms, count);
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
