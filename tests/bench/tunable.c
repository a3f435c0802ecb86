/* The detector as a shared library whose constants can be set, for constants.py. */
#include "config/presets.h"
#include "core/listen/detector.h"
#include "core/memory.h"

struct found_call {
    double onset_s, offset_s;
};

struct finding {
    struct found_call *calls;
    size_t n_calls, capacity;
    uint32_t rate_hz;
};

static void on_onset(void *user, uint64_t frame)
{
    (void)user;
    (void)frame;
}

static void on_retract(void *user)
{
    (void)user;
}

static void on_call(void *user, struct squeak_call *call)
{
    struct finding *finding = user;
    if (finding->n_calls < finding->capacity)
        finding->calls[finding->n_calls++] =
            (struct found_call){.onset_s = (double)call->onset_frame / finding->rate_hz,
                                .offset_s = (double)call->offset_frame / finding->rate_hz};
    call_destroy(call);
}

static void on_interference(void *user, uint64_t onset_frame)
{
    struct finding *finding = user;
    size_t n_left = 0;
    for (size_t i = 0; i < finding->n_calls; i++)
        if (finding->calls[i].onset_s != (double)onset_frame / finding->rate_hz)
            finding->calls[n_left++] = finding->calls[i];
    finding->n_calls = n_left;
}

static void on_masked(void *user, bool is_masked, uint64_t since_frame)
{
    (void)user;
    (void)is_masked;
    (void)since_frame;
}

void copy_default_tuning(struct tuning *tuning);
void copy_default_tuning(struct tuning *tuning)
{
    *tuning = default_tuning;
}

void find_calls(enum preset preset, const struct tuning *tuning, const float *samples,
                size_t n_frames, struct finding *finding);
void find_calls(enum preset preset, const struct tuning *tuning, const float *samples,
                size_t n_frames, struct finding *finding)
{
    struct detector_config config = preset_detectors[preset];
    config.tuning = tuning;
    struct detector *detector =
        detector_create(&config, finding->rate_hz,
                        (struct detector_listener){.onset = on_onset,
                                                   .retract = on_retract,
                                                   .call = on_call,
                                                   .interference = on_interference,
                                                   .masked = on_masked,
                                                   .user = finding});
    detector_push(detector, samples, n_frames);
    detector_finish(detector, 0);
    detector_destroy(detector);
}
