#include "daemon/analysis/stereo.h"

#include "core/listen/listener.h"
#include "core/memory.h"

#include <stdlib.h>

enum {
    BLOCK_FRAMES = 4096,
    ENOUGH_CALLS = 40,
    MAX_CALLS = 1000,
};
static const double min_shared_share = 0.75;
/* A fainter call may be missed by one of two microphones that hear it alike. */
static const double clear_snr_db = 12;
/* The two versions of one call differ by at most this much. */
static const double max_delay_s = 0.012;
static const double max_duration_ratio = 1.6;
static const double max_pitch_ratio = 1.05;
static const double max_snr_difference_db = 8;

struct screened_call {
    int channel;
    double onset_s, duration_ms, pitch_hz, snr_db;
};

static bool is_within(double a, double b, double ratio)
{
    return a <= ratio * b && b <= ratio * a;
}

/* Song has no one contour, so its pitch is not compared. */
static bool are_one_call(const struct screened_call *a, const struct screened_call *b,
                         enum call_kind kind)
{
    return a->channel != b->channel && fabs(a->onset_s - b->onset_s) <= max_delay_s &&
           is_within(a->duration_ms, b->duration_ms, max_duration_ratio) &&
           (kind == CALL_SONG || is_within(a->pitch_hz, b->pitch_hz, max_pitch_ratio)) &&
           fabs(a->snr_db - b->snr_db) <= max_snr_difference_db;
}

static size_t find_first_calls(struct sound_file *file, const struct detector_config *detector,
                               struct screened_call *calls)
{
    struct squeak_listener *listener = listener_create(
        &(struct listener_config){detector, file->rate_hz, .n_channels = 2,
                                  .cages = {{channel_set_of(1)}, {channel_set_of(2)}}, .n_cages = 2,
                                  .has_headroom = file->has_headroom});
    size_t n = 0, n_clear = 0;
    for (size_t count = 1; count;) {
        float frames[2 * BLOCK_FRAMES];
        count = n_clear < ENOUGH_CALLS && n < MAX_CALLS
                    ? sound_file_read(file, frames, BLOCK_FRAMES)
                    : 0;
        if (count) {
            squeak_skip(listener, file->end_frame - count - listener_next_frame(listener));
            squeak_push(listener, frames, count);
        } else {
            squeak_finish(listener);
        }
        for (struct squeak_finding found; squeak_next(listener, &found) > 0;) {
            if (found.kind != SQUEAK_CALL || n == MAX_CALLS)
                continue;
            const double *values = found.call->measures.values;
            calls[n++] = (struct screened_call){
                found.channel, (double)found.onset_frame / file->rate_hz,
                values[MEASURE_DURATION_MS], values[MEASURE_MEDIAN_HZ], values[MEASURE_SNR_DB]};
            n_clear += values[MEASURE_SNR_DB] >= clear_snr_db;
        }
    }
    squeak_destroy(listener);
    return n;
}

bool stereo_hears_one_animal(struct sound_file *file, const struct detector_config *detector)
{
    struct screened_call *calls = NEW_ARRAY(struct screened_call, MAX_CALLS);
    size_t n = find_first_calls(file, detector, calls);
    double n_counted = 0, n_shared = 0;
    for (size_t i = 0; i < n; i++) {
        bool is_shared = false;
        for (size_t other = 0; other < n && !is_shared; other++)
            is_shared = are_one_call(&calls[i], &calls[other], detector->kind);
        n_shared += is_shared;
        n_counted += is_shared || calls[i].snr_db >= clear_snr_db;
    }
    free(calls);
    return n_shared > 0 && n_shared >= min_shared_share * n_counted;
}
