#include "core/listen/channel_group.h"

#include "core/listen/best_channel.h"
#include "core/memory.h"
#include "core/sync/pulses.h"

enum {
    REMEMBERED_FINDINGS = 256,
};

struct member {
    int number;
    struct channel *channel;
    struct findings findings;
    const struct microphone *microphone; /* It is NULL outside a rack. */
};

struct channel_group {
    const struct listening_context *context;
    int cage, n_channels;
    struct member *members;
    size_t n_members;
    channel_set audible;
    struct best_channel *best; /* It is NULL for one microphone. */
    struct findings joined;
    struct findings *findings;
    struct sync_config sync;
    struct pulse_finder *pulses; /* It is NULL without a sync input. */
    float *samples;              /* It holds the samples of one channel. */
    size_t capacity;
    /* A ring of the latest calls and overheard sounds that were passed on, without their measures.
     */
    struct squeak_finding latest[REMEMBERED_FINDINGS];
    size_t n_latest;
    /* This is the end of the latest call, or of a rat's that outlasts it. It is NaN after a gap. */
    double last_offset_s;
};

static void add_pulse(void *user, uint64_t onset_frame, uint64_t offset_frame)
{
    struct channel_group *group = user;
    findings_add(&group->joined, (struct squeak_finding){SQUEAK_PULSE, .onset_frame = onset_frame,
                                                         .offset_frame = offset_frame});
}

struct channel_group *channel_group_create(struct listening_context *context,
                                           const struct listener_config *config, size_t index,
                                           struct findings *findings)
{
    const struct listened_cage *cage = &config->cages[index];
    struct channel_group *group = NEW(struct channel_group);
    *group = (struct channel_group){.context = context,
                                    .cage = (int)index + 1,
                                    .n_channels = config->n_channels,
                                    .audible = cage->channels,
                                    .joined.ids = &context->ids,
                                    .findings = findings,
                                    .sync = config->sync,
                                    .last_offset_s = NAN};
    group->members = NEW_ARRAY(struct member, channel_set_count(cage->channels));
    for (int number = 0; (number = channel_set_next(cage->channels, number));) {
        struct member *member = &group->members[group->n_members++];
        *member = (struct member){number, .findings.ids = &context->ids,
                                  .microphone = config->microphones[number]};
        member->channel = channel_create(
            context,
            &(struct channel_options){cage->segments, cage->n_segments,
                                      config->precomputed ? config->precomputed[number] : NULL,
                                      member->microphone},
            &member->findings);
    }
    if (group->n_members > 1)
        group->best = best_channel_create(context->rate_hz, &group->joined);
    if (group->sync.in_lowest_bit && !group->sync.channel)
        group->sync.channel = group->members[0].number;
    if (group->sync.channel)
        group->pulses = pulse_finder_create(context->rate_hz, add_pulse, group);
    return group;
}

void channel_group_destroy(struct channel_group *group)
{
    for (size_t i = 0; i < group->n_members; i++) {
        channel_destroy(group->members[i].channel);
        findings_free(&group->members[i].findings);
    }
    best_channel_destroy(group->best);
    pulse_finder_destroy(group->pulses);
    findings_free(&group->joined);
    free(group->members);
    free(group->samples);
    free(group);
}

static const float *samples_of(struct channel_group *group, const float *frames, size_t n_frames,
                               int number)
{
    if (group->n_channels == 1)
        return frames;
    RESERVE(group->samples, group->capacity, n_frames);
    channel_copy_samples(frames, n_frames, group->n_channels, number, group->samples);
    return group->samples;
}

void channel_group_push(struct channel_group *group, const float *frames, size_t n_frames,
                        uint64_t first_frame)
{
    for (struct member *member = group->members; member < group->members + group->n_members;
         member++)
        channel_push(member->channel, samples_of(group, frames, n_frames, member->number),
                     n_frames);
    if (group->pulses)
        (group->sync.in_lowest_bit ? pulse_finder_push_lowest_bits : pulse_finder_push)(
            group->pulses, samples_of(group, frames, n_frames, group->sync.channel), n_frames,
            first_frame);
}

void channel_group_expect_playback(struct channel_group *group, struct squeak_segment frames)
{
    for (size_t i = 0; i < group->n_members; i++)
        channel_expect_playback(group->members[i].channel, frames);
}

static void join(struct channel_group *group, int number, struct squeak_finding finding)
{
    channel_set was_audible = group->audible;
    if (finding.kind == SQUEAK_AUDIBLE || finding.kind == SQUEAK_INAUDIBLE) {
        group->audible ^= channel_set_of(number);
        if (!group->audible || !was_audible)
            findings_add(&group->joined, finding);
    } else if (group->best && (finding.kind == SQUEAK_ONSET || finding.kind == SQUEAK_RETRACT ||
                               finding.kind == SQUEAK_CALL || finding.kind == SQUEAK_SOUNDING)) {
        finding.channel = number;
        best_channel_take(group->best, finding);
    } else if (finding.kind != SQUEAK_SENSITIVITY || number == group->members[0].number) {
        finding.channel = finding.call ? number : 0;
        findings_add(&group->joined, finding);
    }
}

/* Interference names a call by its onset, and counts only if that call was passed on. It is given
 * the call's id. An overheard sound counts only on the first of the channels that heard it. */
static bool is_news(struct channel_group *group, struct squeak_finding *finding)
{
    if (finding->kind != SQUEAK_INTERFERENCE && (!finding->from.id || !group->best))
        return true;
    for (struct squeak_finding *earlier = group->latest;
         earlier < group->latest + REMEMBERED_FINDINGS; earlier++) {
        if (finding->kind == SQUEAK_INTERFERENCE && earlier->kind == SQUEAK_CALL &&
            earlier->onset_frame == finding->onset_frame) {
            finding->id = earlier->id;
            *earlier = (struct squeak_finding){0};
            return true;
        }
        if (finding->from.id && finding->from.id == earlier->from.id &&
            finding->channel != earlier->channel)
            return false;
    }
    return finding->kind != SQUEAK_INTERFERENCE;
}

/* The neighbours look a call up by its time, to name it as the source of what they overheard. */
static void tell_neighbours(const struct channel_group *group, const struct squeak_finding *call)
{
    const struct listening_context *context = group->context;
    for (size_t i = 0; i < group->n_members; i++)
        if (group->members[i].microphone)
            peak_log_add_call(group->members[i].microphone->log,
                              (struct logged_call){
                                  call->id,
                                  context->origin_s + (double)call->onset_frame / context->rate_hz,
                                  context->origin_s + (double)call->offset_frame / context->rate_hz,
                                  group->members[i].microphone});
}

static void measure_interval(struct channel_group *group, struct squeak_call *call)
{
    uint32_t rate_hz = group->context->rate_hz;
    double silence_s = (double)call->onset_frame / rate_hz - group->last_offset_s;
    call->measures.values[MEASURE_INTERVAL_MS] = silence_s < 0 ? 0 : 1e3 * silence_s;
    group->last_offset_s = fmax(call->measures.rat_class ? group->last_offset_s : NAN,
                                (double)call->offset_frame / rate_hz);
}

static void pass_on_joined(struct channel_group *group)
{
    for (struct squeak_finding finding; findings_take(&group->joined, &finding);) {
        if (!is_news(group, &finding)) {
            call_destroy(finding.call);
            continue;
        }
        if (finding.call)
            group->latest[group->n_latest++ % REMEMBERED_FINDINGS] = finding;
        if (finding.kind == SQUEAK_INAUDIBLE)
            group->last_offset_s = NAN;
        if (finding.call && finding.kind == SQUEAK_CALL) {
            measure_interval(group, finding.call);
            tell_neighbours(group, &finding);
        }
        finding.cage = group->cage;
        findings_add(group->findings, finding);
    }
}

static void join_members(struct channel_group *group, uint64_t frame)
{
    for (struct member *member = group->members; member < group->members + group->n_members;
         member++)
        for (struct squeak_finding finding; findings_take(&member->findings, &finding);)
            join(group, member->number, finding);
    if (group->best)
        best_channel_settle(group->best, frame);
    pass_on_joined(group);
}

void channel_group_settle(struct channel_group *group, uint64_t frame)
{
    for (size_t i = 0; i < group->n_members; i++)
        channel_settle(group->members[i].channel);
    join_members(group, frame);
}

void channel_group_end(struct channel_group *group, enum ending_step step, uint64_t next_frame)
{
    for (size_t i = 0; i < group->n_members; i++)
        channel_end(group->members[i].channel, step, next_frame);
    join_members(group, step == END_COLUMNS ? 0 : UINT64_MAX);
}

void channel_group_finish_pulses(struct channel_group *group)
{
    pulse_finder_finish(group->pulses);
    pass_on_joined(group);
}

void channel_group_report_skip(struct channel_group *group, struct squeak_segment skipped)
{
    if (!group->audible)
        return;
    findings_add(&group->joined,
                 (struct squeak_finding){SQUEAK_INAUDIBLE, .onset_frame = skipped.onset_frame,
                                         .reason = SKIPPED_REASON});
    findings_add(&group->joined,
                 (struct squeak_finding){SQUEAK_AUDIBLE, .onset_frame = skipped.offset_frame});
    pass_on_joined(group);
}

/* Keeps the list sorted with the loudest first, and each cage in it once. */
static void list_neighbour(struct cage_state *state, struct heard_neighbour neighbour)
{
    struct heard_neighbour *list = state->neighbours;
    size_t place = 0;
    while (place < state->n_neighbours && strcmp(list[place].cage, neighbour.cage) != 0)
        place++;
    if (place == MAX_REPORTED_NEIGHBOURS)
        place--;
    if (place == state->n_neighbours)
        state->n_neighbours++;
    else if (list[place].down_db <= neighbour.down_db)
        return;
    for (; place && list[place - 1].down_db > neighbour.down_db; place--)
        list[place] = list[place - 1];
    list[place] = neighbour;
}

struct cage_state channel_group_state(const struct channel_group *group)
{
    struct cage_state state = {.health = HEALTH_OK,
                               .level_dbfs = channel_level_dbfs(group->members[0].channel),
                               .has_lost_pulses =
                                   group->pulses && pulse_finder_n_too_fast(group->pulses)};
    for (const struct member *member = group->members; member < group->members + group->n_members;
         member++) {
        if (state.health == HEALTH_OK) {
            state.health = channel_health(member->channel);
            state.unwell_channel = member->number;
        }
        const struct neighbours *neighbours = channel_neighbours(member->channel);
        for (size_t i = 0; neighbours && neighbours->has_overheard && i < neighbours->n; i++) {
            const struct neighbour *neighbour = &neighbours->items[i];
            if (neighbour->n_overheard && neighbour->standing == PROVEN)
                list_neighbour(&state, (struct heard_neighbour){neighbour->leak.coupling.from->cage,
                                                                -neighbour->leak.coupling.level_db,
                                                                neighbour->n_overheard});
        }
    }
    return state;
}

const struct channel *channel_group_first(const struct channel_group *group)
{
    return group->members[0].channel;
}
