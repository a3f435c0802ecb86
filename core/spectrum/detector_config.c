#include "core/spectrum/detector_config.h"

#include <math.h>

/* Converters roll off, and alias, just below half the rate. */
static const double usable_share_of_rate = 0.49;
/* An automatic top of the band must be at least this many times its bottom. */
static const double min_band_ratio = 1.2;

double detector_high_hz(const struct detector_config *config, uint32_t rate_hz)
{
    double usable_hz = usable_share_of_rate * rate_hz;
    return config->high_hz > 0 ? fmin(config->high_hz, usable_hz) : usable_hz;
}

bool detector_fits_rate(const struct detector_config *config, uint32_t rate_hz, struct error *error)
{
    double needed_hz = fmax(config->min_high_hz, min_band_ratio * config->low_hz);
    /* A top that the user has set must be carried in full. The preset's own is only a wish. */
    if (config->high_hz > 0 && config->high_hz != config->grid_high_hz)
        needed_hz = config->high_hz;
    if (rate_hz >= 2 * needed_hz)
        return true;
    return error_set(error,
                     "the band of %g to %g kHz needs a sample rate of at least %.0f Hz, but the "
                     "source has %u Hz, which carries sound up to %g kHz",
                     config->low_hz / 1e3, needed_hz / 1e3, 2 * needed_hz, rate_hz, rate_hz / 2e3);
}
