#include "tests/support/heard.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

struct audio audio_hiss(uint32_t rate_hz, double seconds, double rms, uint64_t seed)
{
    size_t n = (size_t)(seconds * rate_hz);
    struct audio audio = {NEW_ARRAY(float, n), n, rate_hz};
    struct random random = {seed};
    for (size_t i = 0; i < n; i++)
        audio.samples[i] = (float)(rms * random_normal(&random));
    return audio;
}

void audio_add(struct audio *audio, struct sweep sweep)
{
    size_t first = (size_t)(sweep.onset_s * audio->rate_hz);
    size_t end = size_min(audio->n, first + (size_t)(sweep.duration_s * audio->rate_hz));
    double slope = (sweep.to_hz - sweep.from_hz) / sweep.duration_s;
    for (size_t i = first; i < end; i++) {
        double t = (double)(i - first) / audio->rate_hz;
        double edge = clamp(fmin(t, sweep.duration_s - t) / 0.0005, 0, 1);
        audio->samples[i] +=
            (float)(edge * sweep.amplitude * sin(2 * M_PI * t * (sweep.from_hz + slope * t / 2)));
    }
}

struct squeak_listener *listen_to_mono(const struct detector_config *config, uint32_t rate_hz)
{
    struct listener_config mono = listener_config_of_mono(config, rate_hz);
    return listener_create(&mono);
}

static void take_back(struct heard *heard, uint64_t onset_frame)
{
    size_t n_left = 0;
    for (size_t i = 0; i < heard->n; i++)
        if (heard->calls[i]->onset_frame == onset_frame)
            call_destroy(heard->calls[i]);
        else
            heard->calls[n_left++] = heard->calls[i];
    heard->n_interference += heard->n - n_left;
    heard->n = n_left;
}

void heard_take(struct heard *heard, struct squeak_listener *listener)
{
    for (struct squeak_finding finding; squeak_next(listener, &finding) > 0;) {
        heard->n_onsets += finding.kind == SQUEAK_ONSET;
        heard->n_retracts += finding.kind == SQUEAK_RETRACT;
        if (finding.kind == SQUEAK_CALL) {
            RESERVE(heard->calls, heard->capacity, heard->n + 1);
            heard->calls[heard->n++] = call_copy(finding.call);
        } else if (finding.kind == SQUEAK_INTERFERENCE) {
            take_back(heard, finding.onset_frame);
        } else if (finding.kind == SQUEAK_INAUDIBLE && strcmp(finding.reason, "masked") == 0) {
            heard->masked = (struct squeak_segment){.onset_frame = finding.onset_frame};
            heard->is_masked = true;
        } else if (finding.kind == SQUEAK_AUDIBLE && heard->is_masked) {
            heard->masked.offset_frame = finding.onset_frame;
            heard->is_masked = false;
        }
    }
}

static struct heard hear_to_the_end(struct squeak_listener *listener, struct audio audio,
                                    size_t chunk_frames)
{
    struct heard heard = {0};
    struct random random = {7};
    for (size_t done = 0, count; done < audio.n; done += count) {
        count = size_min(audio.n - done, chunk_frames ? chunk_frames : random_index(&random, 3000));
        squeak_push(listener, audio.samples + done, count);
        heard_take(&heard, listener);
    }
    squeak_finish(listener);
    heard_take(&heard, listener);
    squeak_destroy(listener);
    return heard;
}

void heard_free(struct heard *heard)
{
    for (size_t i = 0; i < heard->n; i++)
        call_destroy(heard->calls[i]);
    free(heard->calls);
    free(heard->shapes);
}

struct heard hear_audio(const struct detector_config *config, struct audio audio,
                        size_t chunk_frames)
{
    return hear_to_the_end(listen_to_mono(config, audio.rate_hz), audio, chunk_frames);
}

struct heard hear_segments(const struct detector_config *config, struct audio audio,
                           const struct squeak_segment *segments, size_t count)
{
    struct listener_config mono = listener_config_of_mono(config, audio.rate_hz);
    mono.cages[0].segments = segments;
    mono.cages[0].n_segments = count;
    return hear_to_the_end(listener_create(&mono), audio, audio.n);
}

struct truths {
    struct true_call *calls;
    size_t n, capacity;
};

static void on_true_call(void *user, const struct true_call *call)
{
    struct truths *truths = user;
    RESERVE(truths->calls, truths->capacity, truths->n + 1);
    truths->calls[truths->n++] = *call;
}

static void find_shapes(struct heard *heard, const struct truths *truths)
{
    heard->shapes = NEW_ARRAY(int, heard->n);
    heard->n_true = truths->n;
    for (size_t i = 0, next = 0; i < heard->n; i++) {
        while (next < truths->n && truths->calls[next].offset_frame <= heard->calls[i]->onset_frame)
            next++;
        bool overlaps =
            next < truths->n && truths->calls[next].onset_frame < heard->calls[i]->offset_frame;
        heard->shapes[i] = overlaps ? (int)truths->calls[next++].shape : -1;
    }
}

struct heard hear_simulation(struct simulation simulation, double seconds)
{
    enum {
        RATE_HZ = 250000,
        BLOCK_FRAMES = 5000
    };
    struct heard heard = {0};
    struct truths truths = {0};
    struct simulator *simulator = simulator_create(&simulation, RATE_HZ, on_true_call, &truths);
    struct squeak_listener *listener = listen_to_mono(&preset_detectors[PRESET_MOUSE], RATE_HZ);
    for (long block = 0; block < lround(seconds * RATE_HZ / BLOCK_FRAMES); block++) {
        float samples[BLOCK_FRAMES];
        simulator_render(simulator, samples, BLOCK_FRAMES);
        squeak_push(listener, samples, BLOCK_FRAMES);
        heard_take(&heard, listener);
    }
    squeak_destroy(listener);
    simulator_destroy(simulator);
    find_shapes(&heard, &truths);
    free(truths.calls);
    return heard;
}

void training_set_add_heard(struct training_set *training_set, const struct heard *heard,
                            size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        struct training_call *call = NEW(struct training_call);
        *call = (struct training_call){i + 1, .patch = heard->calls[i]->patch};
        training_set_add(training_set, call);
    }
}
