#include "core/listen/listener.h"

#include "core/listen/channel_group.h"
#include "core/memory.h"

#include <stdio.h>

/* Another tool's rounding may put a given segment this far beyond the end of the audio. */
static const double overhang_s = 0.05;
/* Frames stay below this, so that a double counts them exactly. */
static const uint64_t max_frames = UINT64_C(1) << 53;

struct squeak_listener {
    struct listening_context context;
    int n_channels;
    struct channel_group *groups[MAX_CHANNELS];
    size_t n_groups;
    struct rack *own_rack; /* It is NULL unless the listener compares its own cages. */
    size_t turn_frames;    /* It is 0 where a channel has no other to wait for. */
    uint64_t next_frame, drawn_until;
    bool is_finished;
    struct findings findings;
    struct squeak_finding lent; /* It was taken last. */
    void *owned;
};

struct listener_config listener_config_of_mono(const struct detector_config *detector,
                                               uint32_t rate_hz)
{
    return (struct listener_config){detector, rate_hz, .n_channels = 1,
                                    .cages = {{channel_set_of(1)}}, .n_cages = 1};
}

double listener_longest_call_ms(const struct listener_config *config)
{
    double longest_ms = config->detector->max_duration_ms;
    for (const struct listened_cage *cage = config->cages; cage < config->cages + config->n_cages;
         cage++)
        for (size_t i = 0; i < cage->n_segments; i++) {
            uint64_t n_frames = cage->segments[i].offset_frame - cage->segments[i].onset_frame;
            longest_ms = fmax(longest_ms, 1e3 * (double)n_frames / config->rate_hz);
        }
    return longest_ms;
}

static struct rack *create_own_rack(struct listener_config *config)
{
    if (!config->compares_cages || config->n_cages == 1 || config->cages[0].segments)
        return NULL;
    struct rack *rack = rack_create(true);
    for (size_t i = 0; i < config->n_cages; i++) {
        char name[RACK_NAME_BYTES];
        snprintf(name, sizeof name, "%zu", i + 1);
        rack_add(rack, "", name, config->cages[i].channels, config->detector, config->microphones);
    }
    return rack;
}

struct squeak_listener *listener_create(const struct listener_config *given)
{
    struct listener_config config = *given;
    struct squeak_listener *self = NEW(struct squeak_listener);
    self->own_rack = create_own_rack(&config);
    self->context = (struct listening_context){.config = *config.detector,
                                               .rate_hz = config.rate_hz,
                                               .has_headroom = config.has_headroom,
                                               .follows_calls = config.follows_calls,
                                               .feature_sink = config.feature_sink,
                                               .ids = config.ids,
                                               .rack = config.rack ? config.rack : self->own_rack,
                                               .runs_ahead = config.rack};
    self->context.config.max_duration_ms = listener_longest_call_ms(&config);
    self->n_channels = config.n_channels;
    for (; self->n_groups < config.n_cages; self->n_groups++)
        self->groups[self->n_groups] =
            channel_group_create(&self->context, &config, self->n_groups, &self->findings);
    if (config.n_cages > 1 || channel_set_count(config.cages[0].channels) > 1)
        self->turn_frames = (size_t)config.rate_hz * TURN_MS / 1000;
    return self;
}

void listener_own(struct squeak_listener *listener, void *memory)
{
    listener->owned = memory;
}

void squeak_destroy(struct squeak_listener *listener)
{
    if (!listener)
        return;
    for (size_t i = 0; i < listener->n_groups; i++)
        channel_group_destroy(listener->groups[i]);
    rack_destroy(listener->own_rack);
    findings_free(&listener->findings);
    finding_free(&listener->lent);
    free(listener->owned);
    free(listener);
}

void listener_set_times(struct squeak_listener *listener, double origin_s, double now_s)
{
    if (listener->own_rack)
        return;
    listener->context.origin_s = origin_s;
    listener->context.now_s = now_s;
}

void listener_follow_calls(struct squeak_listener *listener, bool follows_calls)
{
    listener->context.follows_calls = follows_calls;
}

void listener_expect_playback(struct squeak_listener *listener, uint64_t end_frame)
{
    for (size_t i = 0; i < listener->n_groups && end_frame > listener->next_frame; i++)
        channel_group_expect_playback(listener->groups[i],
                                      (struct squeak_segment){listener->next_frame, end_frame});
}

uint64_t listener_next_frame(const struct squeak_listener *listener)
{
    return listener->next_frame;
}

/* Turns end at fixed frames, so that the length of a push changes no decision. */
static void push_in_turns(struct squeak_listener *self, const float *frames, size_t n_frames)
{
    size_t turn = self->turn_frames;
    for (size_t done = 0, count; done < n_frames; done += count) {
        count = size_min(n_frames - done, turn ? turn - self->next_frame % turn : SIZE_MAX);
        if (self->own_rack)
            self->context.now_s = (double)(self->next_frame + count) / self->context.rate_hz;
        for (size_t i = 0; i < self->n_groups; i++)
            channel_group_push(self->groups[i], frames + done * (size_t)self->n_channels, count,
                               self->next_frame);
        self->next_frame += count;
        for (size_t i = 0; i < self->n_groups && (!turn || self->next_frame % turn == 0); i++)
            channel_group_settle(self->groups[i], self->next_frame);
    }
}

static int check_takes_audio(const struct squeak_listener *listener, uint64_t n_frames)
{
    if (!listener || n_frames > max_frames - listener->next_frame)
        return SQUEAK_BAD_ARGUMENT;
    return listener->is_finished ? SQUEAK_FINISHED : SQUEAK_OK;
}

int squeak_push(struct squeak_listener *listener, const float *frames, size_t n_frames)
{
    int status = frames || !n_frames ? check_takes_audio(listener, n_frames) : SQUEAK_BAD_ARGUMENT;
    if (status < 0)
        return status;
    if (!samples_are_sane(frames, n_frames * (size_t)listener->n_channels))
        return SQUEAK_BAD_SAMPLE;
    push_in_turns(listener, frames, n_frames);
    return SQUEAK_OK;
}

static void end_audio(struct squeak_listener *self, enum ending_step last, uint64_t next_frame)
{
    for (enum ending_step step = 0; step <= last; step++)
        for (size_t i = 0; i < self->n_groups; i++)
            channel_group_end(self->groups[i], step, next_frame);
}

int squeak_skip(struct squeak_listener *listener, uint64_t n_frames)
{
    int status = check_takes_audio(listener, n_frames);
    if (status < 0 || !n_frames)
        return status;
    struct squeak_segment skipped = {listener->next_frame, listener->next_frame + n_frames};
    end_audio(listener, END_RESTART, skipped.offset_frame);
    for (size_t i = 0; i < listener->n_groups; i++)
        channel_group_report_skip(listener->groups[i], skipped);
    listener->next_frame = skipped.offset_frame;
    return SQUEAK_OK;
}

int squeak_finish(struct squeak_listener *listener)
{
    int status = check_takes_audio(listener, 0);
    if (status < 0)
        return status;
    end_audio(listener, END_OVERHEARD,
              listener->next_frame + (uint64_t)(overhang_s * listener->context.rate_hz));
    for (size_t i = 0; i < listener->n_groups; i++)
        channel_group_finish_pulses(listener->groups[i]);
    listener->is_finished = true;
    return SQUEAK_OK;
}

int squeak_next(struct squeak_listener *listener, struct squeak_finding *finding)
{
    if (!listener || !finding)
        return SQUEAK_BAD_ARGUMENT;
    finding_free(&listener->lent);
    bool has_one = findings_take(&listener->findings, finding);
    listener->lent = has_one ? *finding : (struct squeak_finding){0};
    if (listener->lent.call && listener->own_rack)
        listener->lent.call->from_cage = NULL;
    return has_one;
}

struct cage_state listener_cage_state(const struct squeak_listener *listener, size_t index)
{
    return channel_group_state(listener->groups[index]);
}

const struct spectrogram *listener_spectrogram(const struct squeak_listener *listener)
{
    return channel_spectrogram(channel_group_first(listener->groups[0]));
}

bool listener_draw_strip(struct squeak_listener *listener, struct strip *strip)
{
    const struct spectrogram *spectrogram = listener_spectrogram(listener);
    const float *noise_floor = channel_noise_floor(channel_group_first(listener->groups[0]));
    /* A display that has fallen behind the columns that are kept skips to the present. */
    if (spectrogram->n_columns - listener->drawn_until > spectrogram->kept_columns || !noise_floor)
        listener->drawn_until = spectrogram->n_columns;
    struct span span = {listener->drawn_until,
                        listener->drawn_until + strip_span_columns(spectrogram)};
    if (span.end > spectrogram->n_columns)
        return false;
    strip_draw(strip, spectrogram, noise_floor, span.first);
    strip->start_s =
        (double)spectrogram_segment_of(spectrogram, span).onset_frame / spectrogram->rate_hz;
    listener->drawn_until = span.end;
    return true;
}
