/* The detector as a shared library whose constants can be set, for constants.py. */
#include "config/presets.h"
#include "core/listen/listener.h"
#include "core/memory.h"

struct found_call {
    double onset_s, offset_s;
};

struct finding {
    struct found_call *calls;
    size_t n_calls, capacity;
    uint32_t rate_hz;
};

static void take_back(struct finding *finding, uint64_t onset_frame)
{
    size_t n_left = 0;
    for (size_t i = 0; i < finding->n_calls; i++)
        if (finding->calls[i].onset_s != (double)onset_frame / finding->rate_hz)
            finding->calls[n_left++] = finding->calls[i];
    finding->n_calls = n_left;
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
    struct listener_config mono = listener_config_of_mono(&config, finding->rate_hz);
    struct squeak_listener *listener = listener_create(&mono);
    squeak_push(listener, samples, n_frames);
    squeak_finish(listener);
    for (struct squeak_finding found; squeak_next(listener, &found) > 0;)
        if (found.kind == SQUEAK_INTERFERENCE)
            take_back(finding, found.onset_frame);
        else if (found.kind == SQUEAK_CALL && finding->n_calls < finding->capacity)
            finding->calls[finding->n_calls++] =
                (struct found_call){.onset_s = (double)found.onset_frame / finding->rate_hz,
                                    .offset_s = (double)found.offset_frame / finding->rate_hz};
    squeak_destroy(listener);
}
