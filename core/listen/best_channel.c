#include "core/listen/best_channel.h"

#include "core/memory.h"

static const double max_wait_s = 0.1; /* A call waits this long for a sound on another channel. */
static const double delay_s = 0.003;  /* Sound takes this long between microphones a metre apart. */
static const double high_band_hz = 42e3;
static const double other_band_hz = 10e3;

struct best_channel {
    struct findings *findings;
    uint64_t max_wait_frames, delay_frames;
    struct open_sounds {
        size_t n;
        uint64_t onset_frame; /* The latest of the channel's onsets. */
    } open[MAX_CHANNELS];
    uint64_t open_id; /* The onset that has been passed on and not answered, or 0. */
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
    return best;
}

void best_channel_destroy(struct best_channel *best)
{
    if (!best)
        return;
    for (size_t i = 0; i < best->n_held; i++)
        call_destroy(best->held[i].call);
    free(best->held);
    free(best);
}

static void announce(struct best_channel *best, uint64_t onset_frame)
{
    if (!best->open_id)
        best->open_id = findings_add_onset(best->findings, onset_frame);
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
    struct open_sounds *open = &best->open[finding.channel - 1];
    if (finding.kind == SQUEAK_ONSET) {
        *open = (struct open_sounds){open->n + 1, finding.onset_frame};
        if (finding.onset_frame >= best->latest.offset_frame)
            announce(best, finding.onset_frame);
        return;
    }
    open->n--;
    if (finding.call && !(best->latest.id && are_one_call(best, &finding, &best->latest))) {
        RESERVE(best->held, best->capacity, best->n_held + 1);
        best->held[best->n_held++] = finding;
    } else {
        call_destroy(finding.call);
    }
}

/* Returns the earliest open onset that is not before this frame, or UINT64_MAX. */
static uint64_t first_open_onset(const struct best_channel *best, uint64_t from_frame)
{
    uint64_t first = UINT64_MAX;
    for (const struct open_sounds *open = best->open; open < best->open + MAX_CHANNELS; open++)
        if (open->n && open->onset_frame >= from_frame)
            first = size_min(first, open->onset_frame);
    return first;
}

static bool must_wait(const struct best_channel *best, uint64_t frame)
{
    uint64_t first_end = UINT64_MAX, last_end = 0;
    for (size_t i = 0; i < best->n_held; i++) {
        first_end = size_min(first_end, best->held[i].offset_frame);
        last_end = size_max(last_end, best->held[i].offset_frame);
    }
    return best->n_held && first_open_onset(best, 0) < last_end + best->delay_frames &&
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
        announce(best, best->held[i].onset_frame);
        best->latest = best->held[i];
        best->latest_band_hz = band_hz(best, &best->held[i]);
        best->latest.id = best->open_id;
        best->open_id = 0;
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
    uint64_t open = first_open_onset(best, best->latest.offset_frame);
    if (open != UINT64_MAX) {
        announce(best, open);
    } else if (best->open_id) {
        findings_add_retract(best->findings, best->open_id);
        best->open_id = 0;
    }
}
