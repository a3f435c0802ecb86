#include "daemon/capture/cage_input.h"

#include "core/memory.h"

#include <assert.h>
#include <stdlib.h>

struct cage_input {
    struct squeak_listener *listener;
    struct finding_sink sink;
    uint32_t rate_hz;
    uint64_t first_frame;
    struct moment reached;
    channel_set with_clips;
    struct clip_buffer *clip_buffers[1 + MAX_CHANNELS];
};

struct frames frames_part(const struct frames *frames, size_t n_done, size_t max_frames,
                          uint32_t rate_hz)
{
    return (struct frames){.samples = frames->samples + n_done * (size_t)frames->n_channels,
                           .n_channels = frames->n_channels,
                           .n = size_min(frames->n - n_done, max_frames),
                           .first = frames->first + n_done,
                           .time_s = frames->time_s + (double)n_done / rate_hz};
}

struct cage_input *cage_input_open(const struct listener_config *config, uint64_t first_frame,
                                   double time_s, struct clip_options clips,
                                   struct finding_sink sink)
{
    struct cage_input *input = NEW(struct cage_input);
    *input = (struct cage_input){listener_create(config), sink, config->rate_hz, first_frame,
                                 .reached = {0, time_s}};
    struct detector_config detector = *config->detector;
    /* A call's audio must still be there if its search has waited for the proof of a neighbour. */
    detector.max_duration_ms =
        listener_longest_call_ms(config) + (config->n_cages > 1 ? MAX_PROVING_MS : 0);
    struct audio_config audio = *clips.config;
    clips.config = &audio;
    for (size_t i = 0; i < config->n_cages; i++)
        for (int channel = 0; (channel = channel_set_next(config->cages[i].channels, channel));) {
            input->clip_buffers[channel] = clip_buffer_create(clips, &detector, config->rate_hz);
            input->with_clips |= input->clip_buffers[channel] ? channel_set_of(channel) : 0;
            audio.continuous = false;
        }
    return input;
}

/* A finding from after a gap is timed by `resumed`, since the clock may have moved in the gap. */
static void drain(struct cage_input *input, struct moment resumed)
{
    for (struct squeak_finding finding; squeak_next(input->listener, &finding) > 0;) {
        bool is_after_gap = finding.kind == SQUEAK_AUDIBLE &&
                            finding.onset_frame == listener_next_frame(input->listener);
        if (input->sink.take(input->sink.user, &finding, is_after_gap ? resumed : input->reached) &&
            finding.kind == SQUEAK_CALL)
            clip_buffer_want_clip(input->clip_buffers[finding.channel], finding.id,
                                  finding.onset_frame, finding.offset_frame);
    }
}

static void finish_clips(struct cage_input *input, uint64_t next_frame)
{
    for (int channel = 0; (channel = channel_set_next(input->with_clips, channel));)
        clip_buffer_finish(input->clip_buffers[channel], next_frame);
}

static void push_part(struct cage_input *input, const struct frames *part, double now_s)
{
    for (int channel = 0; (channel = channel_set_next(input->with_clips, channel));) {
        float samples[MAX_CLIP_BUFFER_PUSH_FRAMES];
        if (part->n_channels > 1)
            channel_copy_samples(part->samples, part->n, part->n_channels, channel, samples);
        clip_buffer_push(input->clip_buffers[channel],
                         part->n_channels > 1 ? samples : part->samples, part->n, part->time_s);
    }
    double at_s = (double)(part->first - input->first_frame + part->n) / input->rate_hz;
    input->reached = (struct moment){at_s, part->time_s + (double)part->n / input->rate_hz};
    listener_set_times(input->listener, input->reached.time_s - at_s, now_s);
    /* Every source makes its samples safe, so the listener has no cause to refuse them. */
    int status = squeak_push(input->listener, part->samples, part->n);
    assert(status == SQUEAK_OK);
    drain(input, input->reached);
}

void cage_input_push(struct cage_input *input, const struct frames *frames, double now_s)
{
    uint64_t first = frames->first - input->first_frame;
    if (first != listener_next_frame(input->listener)) {
        int status = squeak_skip(input->listener, first - listener_next_frame(input->listener));
        assert(status == SQUEAK_OK);
        drain(input, (struct moment){(double)first / input->rate_hz, frames->time_s});
        finish_clips(input, first);
    }
    for (size_t done = 0; done < frames->n; done += MAX_CLIP_BUFFER_PUSH_FRAMES) {
        struct frames part = frames_part(frames, done, MAX_CLIP_BUFFER_PUSH_FRAMES, input->rate_hz);
        push_part(input, &part, now_s);
    }
}

struct moment cage_input_reached(const struct cage_input *input)
{
    return input->reached;
}

struct squeak_listener *cage_input_listener(const struct cage_input *input)
{
    return input->listener;
}

void cage_input_finish(struct cage_input *input)
{
    squeak_finish(input->listener);
    drain(input, input->reached);
    finish_clips(input, 0);
}

void cage_input_cut_waiting_clips(struct cage_input *input)
{
    finish_clips(input, 0);
}

void cage_input_close(struct cage_input *input)
{
    squeak_destroy(input->listener);
    for (int channel = 0; (channel = channel_set_next(input->with_clips, channel));)
        clip_buffer_destroy(input->clip_buffers[channel]);
    free(input);
}
