#include "core/detect/adapting.h"

#include "core/detect/fitting.h"
#include "core/detect/model.h"
#include "core/memory.h"

#include <stdlib.h>

enum {
    BATCH_EXAMPLES = 3,
    MIN_BATCHES = 100,
    MAX_BATCHES = 600,
    CALLS_PER_BATCH = 4,
    MAX_SHIFT_BANDS = 1,
};
/* The built-in network has never heard a whistle, and so has further to go. */
static const float song_rate = 0.001F;
static const float whistle_rate = 0.003F;
static const double level_jitter = 0.15;
/* Besides the calls, examples are drawn from one moment in every so many seconds. */
static const double moment_spacing_s = 2;

/* An example is drawn from around one of these. */
struct moment {
    const struct lesson_part *part;
    double time_s;
};

struct moments {
    struct moment *items;
    size_t n, capacity;
    struct random random;
};

static void add_moment(struct moments *moments, const struct lesson_part *part, double time_s)
{
    RESERVE(moments->items, moments->capacity, moments->n + 1);
    moments->items[moments->n++] = (struct moment){part, time_s};
}

/* What the default detector found includes the noises that are most like calls. */
static void add_moments(struct moments *moments, const struct lesson_part *part)
{
    for (size_t i = 0; i < part->calls.n; i++)
        add_moment(moments, part, part->calls.items[i].onset_s);
    for (size_t i = 0; i < part->found.n; i++)
        add_moment(moments, part, part->found.items[i].onset_s);
    size_t n_spaced = (size_t)((part->stretch.offset_s - part->stretch.onset_s) / moment_spacing_s);
    for (size_t i = 0; i < size_min(n_spaced, part->calls.n + 1); i++)
        add_moment(moments, part,
                   random_between(&moments->random, part->stretch.onset_s, part->stretch.offset_s));
}

/* The animal may later be nearer, further, higher or lower than in any lesson. */
static struct step_features vary(struct step_features features, float gain, long shift_bands)
{
    struct step_features varied = features;
    for (size_t band = 0; band < N_BANDS; band++) {
        size_t from = (size_t)clamp((double)((long)band + shift_bands), 0, N_BANDS - 1);
        for (size_t tick = 0; tick < STEP_TICKS; tick++)
            varied.snrs[tick][band] =
                (uint8_t)smaller(gain * (float)features.snrs[tick][from] + 0.5F, UINT8_MAX);
        varied.levels[band] = features.levels[from];
    }
    return varied;
}

static void draw(void *user, struct example *example)
{
    struct moments *moments = user;
    struct random *random = &moments->random;
    struct moment moment = moments->items[random_index(random, moments->n)];
    const struct lesson *lesson = moment.part->lesson;
    int64_t first = lesson_step_at(lesson, moment.time_s) -
                    (int64_t)random_index(random, EXAMPLE_STEPS - 2 * LOOKAHEAD_STEPS);
    float gain = (float)random_between(random, 1 - level_jitter, 1 + level_jitter);
    long shift_bands = (long)random_index(random, 2 * MAX_SHIFT_BANDS + 1) - MAX_SHIFT_BANDS;
    for (int64_t step = 0; step < EXAMPLE_STEPS; step++)
        example->features[step] = vary(lesson_step(lesson, first + step), gain, shift_bands);
    struct tick_times times = lesson->times;
    times.origin_s += (double)first * STEP_TICKS * times.tick_s;
    example_label(example, times, &lesson->calls, moment.part->stretch);
}

void network_adapt(struct network *network, enum call_kind kind, const struct lesson_part *parts,
                   size_t n_parts, size_t left_out_fold)
{
    struct moments moments = {.random = {left_out_fold}};
    size_t n_calls = 0;
    for (const struct lesson_part *part = parts; part < parts + n_parts; part++)
        if (part->fold != left_out_fold) {
            add_moments(&moments, part);
            n_calls += part->calls.n;
        }
    *network = built_in_network;
    size_t n_batches = size_min(MIN_BATCHES + n_calls / CALLS_PER_BATCH, MAX_BATCHES);
    if (moments.n)
        network_fit(network, &(struct fitting_plan){.n_batches = n_batches,
                                                    .batch_examples = BATCH_EXAMPLES,
                                                    .peak_rate = kind == CALL_SONG ? song_rate
                                                                                   : whistle_rate,
                                                    .draw = draw,
                                                    .user = &moments});
    free(moments.items);
}
