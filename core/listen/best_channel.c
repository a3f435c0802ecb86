#include "core/listen/best_channel.h"

#include "core/listen/context.h"
#include "core/memory.h"

static const double max_wait_s = 0.1; /* A call waits this long for a sound on another channel. */
static const double delay_s = 0.003;  /* Sound takes this long between microphones a metre apart. */
static const double same_onset_s = 0.015; /* Microphones place one onset this far apart at most. */
static const double high_band_hz = 42e3;
static const double other_band_hz = 10e3;

struct best_channel {
    struct findings *findings;
    uint64_t max_wait_frames, delay_frames, same_onset_frames;
    struct open_sounds {
        size_t n;
        struct squeak_finding onset; /* The latest of the channel's onsets. */
    } open[MAX_CHANNELS];
    /* These onsets have been passed on and not answered. The oldest comes first. */
    struct announced {
        uint64_t id, onset_frame;
        int followed_channel; /* Its soundings are passed on. It is 0 until one has come. */
    } * announced;
    size_t n_announced, announced_capacity;
    struct squeak_finding *held;
    size_t n_held, capacity;
    struct squeak_finding latest; /* The latest call that was passed on, without its measures. */
    double latest_band_hz;
};

struct best_channel *best_channel_create(uint32_t rate_hz, struct findings *findings)
{
    struct best_channel *best = NEW(struct best_channel);
    best->findings = findings;
    best->max_wait_frames = (uint64_t)(max_wait_s * rate_hz);
    best->delay_frames = (uint64_t)(delay_s * rate_hz);
    best->same_onset_frames = (uint64_t)(same_onset_s * rate_hz);
    return best;
}

void best_channel_destroy(struct best_channel *best)
{
    if (!best)
        return;
    for (size_t i = 0; i < best->n_held; i++)
        call_destroy(best->held[i].call);
    free(best->held);
    free(best->announced);
    free(best);
}

static void announce(struct best_channel *best, struct squeak_finding onset)
{
    onset.id = findings_new_id(best->findings);
    onset.channel = 0;
    findings_add(best->findings, onset);
    RESERVE(best->announced, best->announced_capacity, best->n_announced + 1);
    best->announced[best->n_announced++] = (struct announced){onset.id, onset.onset_frame};
}

/* Returns the id of the oldest onset, which the caller answers. */
static uint64_t close_oldest(struct best_channel *best)
{
    uint64_t id = best->announced[0].id;
    memmove(best->announced, best->announced + 1, --best->n_announced * sizeof *best->announced);
    return id;
}

/* Returns the id of the onset that belongs to the call, and retracts any before that. */
static uint64_t answer(struct best_channel *best, const struct squeak_finding *call)
{
    if (!best->n_announced)
        announce(best, onset_of_call(0, call->call));
    while (best->n_announced > 1 &&
           best->announced[1].onset_frame < call->onset_frame + best->same_onset_frames)
        findings_add_retract(best->findings, close_oldest(best));
    return close_oldest(best);
}

/* A bird's next syllable begins before the last has been reported, and must not wait for that. */
static void take_onset(struct best_channel *best, struct squeak_finding onset)
{
    struct open_sounds *open = &best->open[onset.channel - 1];
    bool is_next =
        !best->n_announced ||
        (open->n && onset.onset_frame >= best->announced[best->n_announced - 1].onset_frame +
                                             best->same_onset_frames);
    *open = (struct open_sounds){open->n + 1, onset};
    if (is_next && onset.onset_frame >= best->latest.offset_frame)
        announce(best, onset);
}

/* A sound is followed on the channel that hears it first. */
static void take_sounding(struct best_channel *best, struct squeak_finding sounding)
{
    struct announced *newest = best->n_announced ? &best->announced[best->n_announced - 1] : NULL;
    if (newest && !newest->followed_channel &&
        sounding.onset_frame < newest->onset_frame + best->same_onset_frames &&
        newest->onset_frame < sounding.onset_frame + best->same_onset_frames)
        newest->followed_channel = sounding.channel;
    if (!newest || newest->followed_channel != sounding.channel ||
        sounding.onset_frame >= newest->onset_frame + best->same_onset_frames) {
        finding_free(&sounding);
        return;
    }
    sounding.id = newest->id;
    findings_add(best->findings, sounding);
}

/* Returns the pitch of a rat's call, as far as that tells its band, and 0 for other animals. */
static double band_hz(const struct best_channel *best, const struct squeak_finding *finding)
{
    if (finding == &best->latest)
        return best->latest_band_hz;
    const struct measures *measures = &finding->call->measures;
    return measures->rat_class ? fmin(measures->values[MEASURE_MEDIAN_HZ], high_band_hz) : 0;
}

/* A rat's 22 kHz call is never the same as a 50 kHz call that sounds with it. */
static bool are_one_call(const struct best_channel *best, const struct squeak_finding *a,
                         const struct squeak_finding *b)
{
    return a->channel != b->channel && fabs(band_hz(best, a) - band_hz(best, b)) < other_band_hz &&
           a->onset_frame < b->offset_frame + best->delay_frames &&
           b->onset_frame < a->offset_frame + best->delay_frames;
}

void best_channel_take(struct best_channel *best, struct squeak_finding finding)
{
    if (finding.kind == SQUEAK_ONSET || finding.kind == SQUEAK_SOUNDING) {
        (finding.kind == SQUEAK_ONSET ? take_onset : take_sounding)(best, finding);
        return;
    }
    best->open[finding.channel - 1].n--;
    if (finding.call && !(best->latest.id && are_one_call(best, &finding, &best->latest))) {
        RESERVE(best->held, best->capacity, best->n_held + 1);
        best->held[best->n_held++] = finding;
    } else {
        call_destroy(finding.call);
    }
}

/* Returns the earliest open onset that is not before this frame, or NULL. */
static const struct squeak_finding *first_open_onset(const struct best_channel *best,
                                                     uint64_t from_frame)
{
    const struct squeak_finding *first = NULL;
    for (const struct open_sounds *open = best->open; open < best->open + MAX_CHANNELS; open++)
        if (open->n && open->onset.onset_frame >= from_frame &&
            (!first || open->onset.onset_frame < first->onset_frame))
            first = &open->onset;
    return first;
}

static bool must_wait(const struct best_channel *best, uint64_t frame)
{
    uint64_t first_end = UINT64_MAX, last_end = 0;
    for (size_t i = 0; i < best->n_held; i++) {
        first_end = size_min(first_end, best->held[i].offset_frame);
        last_end = size_max(last_end, best->held[i].offset_frame);
    }
    const struct squeak_finding *open = best->n_held ? first_open_onset(best, 0) : NULL;
    return open && open->onset_frame < last_end + best->delay_frames &&
           frame < first_end + best->max_wait_frames;
}

/* A piece of a call may be clearer than the whole, so length counts too. */
static double clarity_db(const struct squeak_finding *finding)
{
    const double *values = finding->call->measures.values;
    return values[MEASURE_SNR_DB] + 10 * log10(values[MEASURE_DURATION_MS]);
}

static int by_clarity(const void *left, const void *right)
{
    const struct squeak_finding *a = left, *b = right;
    return clarity_db(a) != clarity_db(b) ? (clarity_db(a) < clarity_db(b) ? 1 : -1)
                                          : a->channel - b->channel;
}

static int by_onset(const void *left, const void *right)
{
    const struct squeak_finding *a = left, *b = right;
    return (a->onset_frame > b->onset_frame) - (a->onset_frame < b->onset_frame);
}

/* Chooses greedily, from the clearest down, each call that is not one with a call chosen before. */
static void pass_on_held(struct best_channel *best)
{
    qsort(best->held, best->n_held, sizeof *best->held, by_clarity);
    size_t n_chosen = 0;
    for (size_t i = 0; i < best->n_held; i++) {
        bool is_new = true;
        for (size_t chosen = 0; chosen < n_chosen; chosen++)
            is_new &= !are_one_call(best, &best->held[i], &best->held[chosen]);
        if (is_new)
            best->held[n_chosen++] = best->held[i];
        else
            call_destroy(best->held[i].call);
    }
    qsort(best->held, n_chosen, sizeof *best->held, by_onset);
    for (size_t i = 0; i < n_chosen; i++) {
        best->latest = best->held[i];
        best->latest_band_hz = band_hz(best, &best->held[i]);
        best->latest.id = answer(best, &best->held[i]);
        findings_add(best->findings, best->latest);
    }
    best->n_held = 0;
}

void best_channel_settle(struct best_channel *best, uint64_t frame)
{
    if (must_wait(best, frame))
        return;
    if (best->n_held)
        pass_on_held(best);
    const struct squeak_finding *open = first_open_onset(best, best->latest.offset_frame);
    if (open && !best->n_announced)
        announce(best, *open);
    while (!open && best->n_announced)
        findings_add_retract(best->findings, close_oldest(best));
}
