#include "core/spectrum/strip.h"

#include "core/numbers.h"

static const double step_ms = 2;

size_t strip_span_columns(const struct spectrogram *spectrogram)
{
    return STRIP_COLUMNS * spectrogram_columns_in(spectrogram, step_ms);
}

void strip_draw(struct strip *strip, const struct spectrogram *spectrogram,
                const float *noise_floor, uint64_t first_column)
{
    size_t n_bins = spectrogram->high_bin - spectrogram->low_bin;
    size_t row_bins = (n_bins + MAX_STRIP_ROWS - 1) / MAX_STRIP_ROWS;
    size_t stride = strip_span_columns(spectrogram) / STRIP_COLUMNS;
    strip->n_rows = n_bins / row_bins;
    strip->step_ms = (double)stride * spectrogram->hop_ms;
    strip->low_hz = ((double)spectrogram->low_bin - 0.5) * spectrogram->bin_hz;
    strip->high_hz = strip->low_hz + (double)(strip->n_rows * row_bins) * spectrogram->bin_hz;
    for (size_t column = 0; column < STRIP_COLUMNS; column++) {
        float sums[MAX_STRIP_ROWS] = {0};
        for (size_t i = 0; i < stride; i++) {
            const float *power =
                spectrogram_column(spectrogram, first_column + column * stride + i).power;
            for (size_t row = 0, bin = spectrogram->low_bin; row < strip->n_rows; row++)
                for (size_t end = bin + row_bins; bin < end; bin++)
                    sums[row] += power[bin] / noise_floor[bin];
        }
        for (size_t row = 0; row < strip->n_rows; row++) {
            float db =
                DB_PER_DOUBLING * quick_log2(larger(sums[row] / (float)(stride * row_bins), 1));
            strip->cells[column * strip->n_rows + row] = (uint8_t)smaller(db + 0.5F, UINT8_MAX);
        }
    }
}
