#include "core/detect/dip.h"

#include "core/memory.h"

#include <stdlib.h>

/* A dip is below this share of the loudest part on either side of it, for longer than a beat or a
 * chance fade. */
static const double dip_ms = 4;
static const float dip_share = 0.1F;

float column_peak_power(const struct spectrogram *spectrogram, uint64_t column)
{
    struct column cells = spectrogram_column(spectrogram, column);
    float peak = 0;
#pragma omp simd reduction(max : peak)
    for (size_t bin = spectrogram->low_bin; bin < spectrogram->high_bin; bin++)
        peak = larger(peak, cells.power[bin] - 2 * cells.noise[bin]);
    return peak;
}

uint64_t find_deepest_dip(const struct spectrogram *spectrogram, struct span span)
{
    size_t part_columns = spectrogram_columns_in(spectrogram, dip_ms);
    size_t n_parts = span_length(span) / part_columns;
    float *powers = NEW_ARRAY(float, 2 * n_parts + 1);
    float *later_peaks = powers + n_parts;
    for (size_t part = n_parts; part--;) {
        for (size_t i = 0; i < part_columns; i++)
            powers[part] += column_peak_power(spectrogram, span.first + part * part_columns + i);
        later_peaks[part] = larger(powers[part], later_peaks[part + 1]);
    }
    uint64_t deepest = 0;
    float lowest_share = dip_share;
    float earlier_peak = 1e-30F;
    for (size_t part = 0; part < n_parts; part++) {
        earlier_peak = larger(earlier_peak, powers[part]);
        float share = (powers[part] + 1e-30F) / smaller(earlier_peak, later_peaks[part] + 1e-30F);
        if (share < lowest_share) {
            lowest_share = share;
            deepest = span.first + part * part_columns + part_columns / 2;
        }
    }
    free(powers);
    return deepest;
}
