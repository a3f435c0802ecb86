#include "daemon/capture/channel.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sync/pulses.h"
#include "daemon/capture/input_health.h"

#include <assert.h>
#include <stdlib.h>

/* Its frames count from 0. */
struct channel {
    struct channel_listener listener;
    struct detector *detector;
    struct clip_buffer *clip_buffer; /* NULL if no audio is kept */
    struct input_health input_health;
    uint32_t rate_hz;
    uint64_t source_origin, next_frame;
    double next_time_s, now_s;
    struct pulse_finder *pulses; /* NULL once there has been a call */
    uint64_t drawn_until;
    bool is_masked, is_file, carries_pulses;
};

static struct moment moment_of(const struct channel *channel, uint64_t frame)
{
    double ahead_s = ((double)frame - (double)channel->next_frame) / channel->rate_hz;
    return (struct moment){(double)frame / channel->rate_hz, channel->next_time_s + ahead_s};
}

static void on_onset(void *user, uint64_t frame)
{
    const struct channel *channel = user;
    if (channel->listener.onset)
        channel->listener.onset(channel->listener.user, moment_of(channel, frame));
}

static void on_retract(void *user)
{
    const struct channel *channel = user;
    channel->listener.retract(channel->listener.user);
}

static void on_call(void *user, struct squeak_call *call)
{
    struct channel *channel = user;
    pulse_finder_destroy(channel->pulses);
    channel->pulses = NULL;
    uint64_t id =
        channel->listener.call(channel->listener.user, call, moment_of(channel, call->onset_frame),
                               moment_of(channel, call->offset_frame));
    if (id)
        channel_keep_clip(channel, id, call);
    call_destroy(call);
}

static void on_overheard(void *user, struct squeak_call *call, struct overheard overheard)
{
    const struct channel *channel = user;
    channel->listener.overheard(channel->listener.user, call, moment_of(channel, call->onset_frame),
                                moment_of(channel, call->offset_frame), overheard);
    call_destroy(call);
}

static void on_interference(void *user, uint64_t onset_frame)
{
    const struct channel *channel = user;
    channel->listener.interference(channel->listener.user, moment_of(channel, onset_frame));
}

static void tell_if_audible(const struct channel *channel, uint64_t since_frame)
{
    if (channel->listener.audible && input_health_can_hear(&channel->input_health) &&
        !channel->is_masked && !channel->carries_pulses)
        channel->listener.audible(channel->listener.user, moment_of(channel, since_frame));
}

static void on_masked(void *user, bool is_masked, uint64_t since_frame)
{
    struct channel *channel = user;
    channel->is_masked = is_masked;
    if (!channel->listener.audible)
        return;
    if (is_masked)
        channel->listener.inaudible(channel->listener.user, moment_of(channel, since_frame),
                                    health_words[HEALTH_MASKED].name);
    tell_if_audible(channel, since_frame);
}

/* Given segments are described however long they are. */
static struct detector_config fit_to_segments(struct detector_config config,
                                              const struct opening *opening)
{
    for (size_t i = 0; i < opening->n_segments; i++) {
        uint64_t n_frames = opening->segments[i].offset_frame - opening->segments[i].onset_frame;
        config.max_duration_ms =
            fmax(config.max_duration_ms, 1e3 * (double)n_frames / opening->rate_hz);
    }
    return config;
}

struct channel *channel_open(const struct cage_config *cage, const struct opening *opening,
                             int number, struct clip_options clips,
                             struct channel_listener listener)
{
    struct channel *channel = NEW(struct channel);
    channel->listener = listener;
    channel->rate_hz = opening->rate_hz;
    channel->is_file = opening->start_from;
    channel->source_origin = opening->first_frame;
    channel->next_time_s = opening->time_s;
    struct detector_config config = fit_to_segments(cage->detector, opening);
    channel->pulses = listener.audible ? pulse_finder_create(opening->rate_hz, NULL, NULL) : NULL;
    channel->detector = detector_create_in_rack(
        &config, opening->rate_hz,
        (struct detector_listener){.onset = on_onset,
                                   .retract = on_retract,
                                   .call = on_call,
                                   .interference = on_interference,
                                   .masked = on_masked,
                                   .overheard = on_overheard,
                                   .user = channel},
        opening->rack, opening->microphones ? opening->microphones[number] : NULL);
    detector_use_precomputed(channel->detector,
                             opening->precomputed ? opening->precomputed[number] : NULL);
    if (opening->has_headroom)
        detector_note_headroom(channel->detector);
    if (opening->segments)
        detector_use_segments(channel->detector, opening->segments, opening->n_segments);
    channel->clip_buffer = clip_buffer_create(clips, &config, opening->rate_hz);
    input_health_start(&channel->input_health, opening->rate_hz);
    return channel;
}

void channel_wind_up(struct channel *channel, enum winding_step step)
{
    detector_wind_up(channel->detector, step);
}

struct moment channel_close(struct channel *channel)
{
    detector_finish(channel->detector, 0);
    clip_buffer_finish(channel->clip_buffer, 0);
    detector_destroy(channel->detector);
    clip_buffer_destroy(channel->clip_buffer);
    pulse_finder_destroy(channel->pulses);
    struct moment end = moment_of(channel, channel->next_frame);
    free(channel);
    return end;
}

static void cross_overrun(struct channel *channel, uint64_t frame, double time_s)
{
    assert(frame > channel->next_frame);
    const struct channel_listener *listener = &channel->listener;
    detector_finish(channel->detector, frame);
    clip_buffer_finish(channel->clip_buffer, frame);
    listener->inaudible(listener->user, moment_of(channel, channel->next_frame),
                        channel->is_file ? SKIPPED_REASON : health_words[HEALTH_OVERRUN].name);
    input_health_note_overrun(&channel->input_health, frame);
    channel->next_frame = frame;
    channel->next_time_s = time_s;
    tell_if_audible(channel, frame);
}

/* After another window of the input has been judged. */
static void tell_input_health(const struct channel *channel)
{
    const struct channel_listener *listener = &channel->listener;
    const struct input_health *input = &channel->input_health;
    if (input_health_can_hear(input))
        tell_if_audible(channel, input->window_frame);
    else
        listener->inaudible(listener->user, moment_of(channel, input->since_frame),
                            health_words[input->health].name);
}

/* A channel that has had nothing but pulses has heard no animal from the start. */
static void screen_for_pulses(struct channel *channel, const float *samples, size_t n_frames)
{
    if (channel->pulses)
        pulse_finder_screen(channel->pulses, samples, n_frames, channel->next_frame - n_frames);
    bool carried_pulses = channel->carries_pulses;
    channel->carries_pulses =
        channel->pulses && pulse_finder_verdict(channel->pulses) == PULSES_PLAIN;
    if (channel->carries_pulses && !carried_pulses)
        channel->listener.inaudible(channel->listener.user, moment_of(channel, 0),
                                    health_words[HEALTH_PULSES].name);
    if (carried_pulses && !channel->carries_pulses)
        tell_if_audible(channel, channel->next_frame - n_frames);
}

void channel_push(struct channel *channel, const float *samples, size_t n_frames,
                  uint64_t first_frame, double time_s)
{
    if (first_frame - channel->source_origin != channel->next_frame)
        cross_overrun(channel, first_frame - channel->source_origin, time_s);
    for (size_t done = 0, count; done < n_frames; done += count) {
        count = size_min(size_min(n_frames - done, MAX_CLIP_BUFFER_PUSH_FRAMES),
                         input_health_room(&channel->input_health));
        clip_buffer_push(channel->clip_buffer, samples + done, count,
                         time_s + (double)done / channel->rate_hz);
        channel->next_frame += count;
        channel->next_time_s = time_s + (double)(done + count) / channel->rate_hz;
        if (channel->listener.advanced)
            channel->listener.advanced(channel->listener.user,
                                       moment_of(channel, channel->next_frame));
        detector_set_times(channel->detector, channel->next_frame, channel->next_time_s,
                           channel->now_s);
        detector_push(channel->detector, samples + done, count);
        screen_for_pulses(channel, samples + done, count);
        bool could_hear = input_health_can_hear(&channel->input_health);
        if (input_health_push(&channel->input_health, samples + done, count,
                              detector_noise_floor(channel->detector)) &&
            channel->listener.audible)
            tell_input_health(channel);
        if (!could_hear)
            detector_forget_quiet(channel->detector);
    }
}

void channel_set_now(struct channel *channel, double now_s)
{
    channel->now_s = now_s;
}

void channel_keep_clip(struct channel *channel, uint64_t id, const struct squeak_call *call)
{
    clip_buffer_want_clip(channel->clip_buffer, id, call->onset_frame, call->offset_frame);
}

size_t channel_neighbours(const struct channel *channel, struct heard_neighbour *neighbours)
{
    const struct crosstalk *crosstalk = detector_crosstalk(channel->detector);
    return crosstalk ? crosstalk_neighbours(crosstalk, neighbours) : 0;
}

bool channel_draw_strip(struct channel *channel, struct strip *strip)
{
    return detector_draw_strip(channel->detector, &channel->drawn_until, strip);
}

enum health channel_health(const struct channel *channel)
{
    const struct input_health *input = &channel->input_health;
    if (channel->carries_pulses)
        return HEALTH_PULSES;
    return channel->is_masked && input->health == HEALTH_OK ? HEALTH_MASKED
                                                            : input_health_state(input);
}

double channel_level_dbfs(const struct channel *channel)
{
    return channel->input_health.level_dbfs;
}
