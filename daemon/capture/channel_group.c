#include "daemon/capture/channel_group.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sync/pulses.h"
#include "daemon/audio/samples.h"
#include "daemon/capture/best_channel.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    REMEMBERED_OVERHEARD = 32,
};

struct member {
    struct channel_group *group;
    size_t index;
    int number;
    struct channel *channel;
    const struct microphone *microphone; /* may be NULL */
    bool is_audible;
};

struct channel_group {
    struct channel_listener listener;
    struct member members[MAX_CHANNELS];
    size_t n_members;
    struct best_channel *best;
    struct audio_config clips_only;
    struct sync_config sync;
    struct pulse_finder *pulses; /* may be NULL */
    uint32_t rate_hz;
    uint64_t source_origin, next_frame; /* the second counts from the first */
    double origin_time_s;
    float *samples; /* of one channel */
    size_t capacity;
    /* A ring. Each pair of microphones finds the same copy. */
    struct overheard overheard[REMEMBERED_OVERHEARD];
    size_t n_overheard;
};

struct frames frames_step(const struct frames *frames, size_t n_done, uint32_t rate_hz)
{
    size_t n_left = frames->n - n_done;
    return (struct frames){.samples = frames->samples + n_done * (size_t)frames->n_channels,
                           .n_channels = frames->n_channels,
                           .n = frames->n_channels > 1 ? size_min(n_left, STEP_FRAMES_IN_RACK)
                                                       : n_left,
                           .first = frames->first + n_done,
                           .time_s = frames->time_s + (double)n_done / rate_hz};
}

static void tell_onset(void *user, struct moment onset)
{
    const struct channel_group *group = user;
    group->listener.onset(group->listener.user, onset);
}

static void tell_retract(void *user)
{
    const struct channel_group *group = user;
    group->listener.retract(group->listener.user);
}

static struct squeak_call from_member(const struct member *member, const struct squeak_call *call)
{
    struct squeak_call own = *call;
    own.channel = member->group->n_members > 1 ? member->number : 0;
    return own;
}

static void tell_call(void *user, size_t index, const struct squeak_call *call, struct moment onset,
                      struct moment offset)
{
    const struct channel_group *group = user;
    struct squeak_call own = from_member(&group->members[index], call);
    uint64_t id = group->listener.call(group->listener.user, &own, onset, offset);
    if (id)
        channel_keep_clip(group->members[index].channel, id, call);
    for (size_t i = 0; i < group->n_members; i++)
        if (group->members[i].microphone)
            peak_log_add_call(group->members[i].microphone->log, id, call, onset.time_s);
}

static void on_onset(void *user, struct moment onset)
{
    const struct member *member = user;
    best_channel_onset(member->group->best, member->index, onset);
}

static void on_retract(void *user)
{
    const struct member *member = user;
    best_channel_retract(member->group->best, member->index);
}

static uint64_t on_call(void *user, const struct squeak_call *call, struct moment onset,
                        struct moment offset)
{
    const struct member *member = user;
    best_channel_call(member->group->best, member->index, call, onset, offset);
    return 0;
}

static void on_overheard(void *user, const struct squeak_call *call, struct moment onset,
                         struct moment offset, struct overheard overheard)
{
    const struct member *member = user;
    struct channel_group *group = member->group;
    for (size_t i = 0; overheard.from_call && i < REMEMBERED_OVERHEARD; i++)
        if (group->overheard[i].from_call == overheard.from_call)
            return;
    group->overheard[group->n_overheard++ % REMEMBERED_OVERHEARD] = overheard;
    struct squeak_call own = from_member(member, call);
    group->listener.overheard(group->listener.user, &own, onset, offset, overheard);
}

static void on_interference(void *user, struct moment onset)
{
    const struct channel_listener *listener = &((struct member *)user)->group->listener;
    listener->interference(listener->user, onset);
}

static void on_advanced(void *user, struct moment end)
{
    const struct channel_listener *listener = &((struct member *)user)->group->listener;
    listener->advanced(listener->user, end);
}

static void on_audible(void *user, struct moment since)
{
    struct member *member = user;
    member->is_audible = true;
    member->group->listener.audible(member->group->listener.user, since);
}

static void on_inaudible(void *user, struct moment since, const char *reason)
{
    struct member *member = user;
    const struct channel_group *group = member->group;
    member->is_audible = false;
    for (size_t i = 0; i < group->n_members; i++)
        if (group->members[i].is_audible)
            return;
    group->listener.inaudible(group->listener.user, since, reason);
}

static struct moment moment_of(const struct channel_group *group, uint64_t frame)
{
    double at_s = (double)frame / group->rate_hz;
    return (struct moment){at_s, group->origin_time_s + at_s};
}

static void on_pulse(void *user, uint64_t onset_frame, uint64_t offset_frame)
{
    const struct channel_group *group = user;
    group->listener.pulse(group->listener.user, moment_of(group, onset_frame),
                          moment_of(group, offset_frame));
}

struct channel_group *channel_group_open(const struct cage_config *cage,
                                         const struct opening *opening, struct clip_options clips,
                                         struct channel_listener listener)
{
    struct channel_group *group = NEW(struct channel_group);
    group->listener = listener;
    group->rate_hz = opening->rate_hz;
    group->source_origin = opening->first_frame;
    group->clips_only = *clips.config;
    group->clips_only.continuous = false;
    for (int number = 0; (number = channel_set_next(opening->channels, number));
         clips.config = &group->clips_only) {
        struct member *member = &group->members[group->n_members];
        *member = (struct member){.group = group,
                                  .index = group->n_members,
                                  .number = number,
                                  .microphone =
                                      opening->microphones ? opening->microphones[number] : NULL,
                                  .is_audible = true};
        member->channel =
            channel_open(cage, opening, number, clips,
                         (struct channel_listener){.onset = on_onset,
                                                   .retract = on_retract,
                                                   .call = on_call,
                                                   .overheard = on_overheard,
                                                   .interference = on_interference,
                                                   .advanced = member->index ? NULL : on_advanced,
                                                   .audible = on_audible,
                                                   .inaudible = on_inaudible,
                                                   .user = member});
        group->n_members++;
    }
    group->best = best_channel_create(
        group->n_members, (struct best_listener){tell_onset, tell_retract, tell_call, group});
    group->sync = opening->sync;
    if (group->sync.in_lowest_bit && !group->sync.channel)
        group->sync.channel = group->members[0].number;
    if (group->sync.channel)
        group->pulses = pulse_finder_create(group->rate_hz, on_pulse, group);
    return group;
}

void channel_group_wind_up(struct channel_group *group, enum winding_step step)
{
    for (size_t i = 0; i < group->n_members; i++)
        channel_wind_up(group->members[i].channel, step);
    if (step == WIND_UP_CALLS)
        best_channel_settle(group->best, INFINITY);
}

/* While their clips can still be cut. */
static void tell_held_calls(struct channel_group *group)
{
    for (enum winding_step step = 0; group->n_members > 1 && step < N_WINDING_STEPS; step++)
        channel_group_wind_up(group, step);
}

struct moment channel_group_close(struct channel_group *group)
{
    tell_held_calls(group);
    pulse_finder_finish(group->pulses);
    struct moment end = {0};
    for (size_t i = 0; i < group->n_members; i++)
        end = channel_close(group->members[i].channel);
    best_channel_destroy(group->best);
    pulse_finder_destroy(group->pulses);
    free(group->samples);
    free(group);
    return end;
}

static const float *samples_of(struct channel_group *group, const struct frames *frames, int number)
{
    if (frames->n_channels == 1)
        return frames->samples;
    RESERVE(group->samples, group->capacity, frames->n);
    samples_take_channel(frames->samples, frames->n, frames->n_channels, number, group->samples);
    return group->samples;
}

void channel_group_push(struct channel_group *group, const struct frames *frames, double now_s)
{
    uint64_t first = frames->first - group->source_origin;
    if (first != group->next_frame) {
        tell_held_calls(group);
        for (size_t i = 0; i < group->n_members; i++)
            group->members[i].is_audible = false;
    }
    group->next_frame = first + frames->n;
    group->origin_time_s = frames->time_s - (double)first / group->rate_hz;
    for (struct member *member = group->members; member < group->members + group->n_members;
         member++) {
        channel_set_now(member->channel, now_s);
        channel_push(member->channel, samples_of(group, frames, member->number), frames->n,
                     frames->first, frames->time_s);
    }
    best_channel_settle(group->best, moment_of(group, group->next_frame).at_s);
    if (group->pulses)
        (group->sync.in_lowest_bit ? pulse_finder_push_lowest_bits : pulse_finder_push)(
            group->pulses, samples_of(group, frames, group->sync.channel), frames->n, first);
}

struct channel *channel_group_first(const struct channel_group *group)
{
    return group->members[0].channel;
}

enum health channel_group_health(const struct channel_group *group, int *number)
{
    enum health health = HEALTH_OK;
    for (size_t i = 0; health == HEALTH_OK && i < group->n_members; i++) {
        health = channel_health(group->members[i].channel);
        *number = group->members[i].number;
    }
    return health;
}

static int by_down_db(const void *left, const void *right)
{
    float a = ((const struct heard_neighbour *)left)->down_db;
    float b = ((const struct heard_neighbour *)right)->down_db;
    return (a > b) - (a < b);
}

size_t channel_group_neighbours(const struct channel_group *group,
                                struct neighbour_status *neighbours)
{
    struct heard_neighbour heard[MAX_CHANNELS * MAX_COUPLINGS];
    size_t n_heard = 0;
    for (size_t i = 0; i < group->n_members; i++)
        n_heard += channel_neighbours(group->members[i].channel, heard + n_heard);
    qsort(heard, n_heard, sizeof *heard, by_down_db);
    size_t n = 0;
    for (size_t i = 0; i < n_heard && n < MAX_REPORTED_NEIGHBOURS; i++) {
        bool is_new = heard[i].n_calls;
        for (size_t listed = 0; listed < n; listed++)
            is_new &= strcmp(neighbours[listed].cage, heard[i].microphone->cage) != 0;
        if (!is_new)
            continue;
        neighbours[n] =
            (struct neighbour_status){.down_db = heard[i].down_db, .n_calls = heard[i].n_calls};
        snprintf(neighbours[n++].cage, CAGE_BYTES, "%.*s", CAGE_BYTES - 1,
                 heard[i].microphone->cage);
    }
    return n;
}

bool channel_group_has_lost_pulses(const struct channel_group *group)
{
    return group->pulses && pulse_finder_n_too_fast(group->pulses);
}
