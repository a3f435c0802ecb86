#include "core/spectrum/input.h"

#include "core/numbers.h"

#include <assert.h>

enum {
    SUMMED_FRAMES = 2048, /* A sum in floats is exact enough for so many. */
    PROBE_FRAMES = 256,   /* so many samples never recur by chance, even in a very quiet input */
};
static const double max_clipped_share = 0.01;
/* A variance below this share of the mean square is only rounding error on a constant input. */
static const double min_variance_share = 1e-11;

void input_meter_start(struct input_meter *meter, uint32_t rate_hz)
{
    meter->window_frames = size_max((size_t)rate_hz * INPUT_WINDOW_MS / 1000, INPUT_TAIL_FRAMES);
    meter->n_frames = meter->n_clipped = 0;
    meter->sum = meter->sum_of_squares = 0;
}

size_t input_meter_room(const struct input_meter *meter)
{
    return meter->window_frames - meter->n_frames;
}

/* The sums are of each sample's difference from the first of its window. Floats are then precise
 * enough for the variance, even beside a large DC offset. */
VECTORISED static void accumulate(struct input_meter *meter, const float *samples, size_t n_frames)
{
    float origin = meter->origin, sum = 0, sum_of_squares = 0;
    int32_t n_clipped = 0;
#pragma omp simd reduction(+ : sum, sum_of_squares, n_clipped)
    for (size_t i = 0; i < n_frames; i++) {
        float change = samples[i] - origin;
        sum += change;
        sum_of_squares += change * change;
        n_clipped += is_at_full_scale(samples[i]);
    }
    meter->sum += sum;
    meter->sum_of_squares += sum_of_squares;
    meter->n_clipped += (size_t)n_clipped;
}

/* Whether the last PROBE_FRAMES samples occur earlier in the tail. A probe that hardly changes is
 * not used, since near-silence could match by chance. */
static bool tail_repeats(const struct input_meter *meter)
{
    const float *probe = meter->tail + INPUT_TAIL_FRAMES - PROBE_FRAMES;
    size_t n_changes = 0;
    for (size_t i = 1; i < PROBE_FRAMES; i++)
        n_changes += probe[i] != probe[i - 1];
    return n_changes > PROBE_FRAMES / 4 && memmem(meter->tail, sizeof meter->tail - sizeof(float),
                                                  probe, PROBE_FRAMES * sizeof(float));
}

static struct input_reading read_window(const struct input_meter *meter)
{
    double n = (double)meter->n_frames;
    double variance = meter->sum_of_squares / n - pow(meter->sum / n, 2);
    double mean_square = variance + pow(meter->origin + meter->sum / n, 2);
    struct input_reading reading = {INPUT_OK, (float)power_to_db(2 * variance)};
    if (mean_square == 0)
        reading.fault = INPUT_DEAD;
    else if (variance < min_variance_share * mean_square)
        reading.fault = INPUT_STUCK;
    else if ((double)meter->n_clipped > max_clipped_share * n)
        reading.fault = INPUT_CLIPPING;
    else
        reading.fault = tail_repeats(meter) ? INPUT_STUCK : INPUT_OK;
    return reading;
}

bool input_meter_push(struct input_meter *meter, const float *samples, size_t n_frames,
                      struct input_reading *reading)
{
    assert(n_frames <= input_meter_room(meter));
    if (!meter->n_frames && n_frames)
        meter->origin = samples[0];
    for (size_t done = 0; done < n_frames; done += SUMMED_FRAMES)
        accumulate(meter, samples + done, size_min(n_frames - done, SUMMED_FRAMES));
    size_t tail_start = meter->window_frames - INPUT_TAIL_FRAMES;
    size_t n_early = size_min(size_less(tail_start, meter->n_frames), n_frames);
    if (n_early < n_frames)
        memcpy(meter->tail + (meter->n_frames + n_early - tail_start), samples + n_early,
               (n_frames - n_early) * sizeof *samples);
    meter->n_frames += n_frames;
    if (meter->n_frames < meter->window_frames)
        return false;
    *reading = read_window(meter);
    meter->n_frames = meter->n_clipped = 0;
    meter->sum = meter->sum_of_squares = 0;
    return true;
}
