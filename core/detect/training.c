#include "core/detect/training.h"

#include "core/detect/adapting.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

enum {
    WARMING_STEPS = 128, /* The network remembers no further back. */
};

/* A decoding must beat the first guess by this many calls, or it would be fitted to one or two. */
static const double min_decoding_gain_calls = 1;
static const double min_concurrent_s = 0.01;

struct parts {
    struct lesson_part *items;
    size_t n, capacity;
};

/* The log odds of each tick of a lesson, from the network that was adapted without its fold. */
struct predictions {
    const struct lesson *lesson;
    float *log_odds;
};

/* Takes from the front of *rest the calls that begin before `end_s`. */
static struct intervals take_before(struct intervals *rest, double end_s)
{
    struct intervals taken = {rest->items};
    for (; rest->n && rest->items->onset_s < end_s; rest->items++, rest->n--)
        taken.n++;
    return taken;
}

/* Cuts a lesson where the fold changes, which is halfway between two calls. */
static void add_parts(struct parts *parts, const struct lesson *lesson, size_t n_calls_before,
                      size_t n_calls)
{
    struct intervals calls = lesson->calls;
    struct intervals found = lesson->found;
    double from_s = lesson->known.onset_s;
    do {
        size_t n_before = n_calls_before + lesson->calls.n - calls.n;
        size_t fold = size_min(N_FOLDS * n_before / n_calls, N_FOLDS - 1);
        size_t n_own = ((fold + 1) * n_calls + N_FOLDS - 1) / N_FOLDS - n_before;
        struct lesson_part part = {lesson, {from_s, lesson->known.offset_s}, calls, .fold = fold};
        if (n_own < calls.n) {
            part.calls.n = n_own;
            part.stretch.offset_s =
                (calls.items[n_own - 1].offset_s + calls.items[n_own].onset_s) / 2;
            calls.items += n_own;
        }
        calls.n -= part.calls.n;
        from_s = part.stretch.offset_s;
        part.found = take_before(&found, from_s);
        RESERVE(parts->items, parts->capacity, parts->n + 1);
        parts->items[parts->n++] = part;
    } while (calls.n);
}

static void predict(const struct network *network, const struct lesson_part *part, float *log_odds)
{
    const struct lesson *lesson = part->lesson;
    size_t first = (size_t)fmax(0, (double)lesson_step_at(lesson, part->stretch.onset_s));
    size_t end = (size_t)clamp((double)lesson_step_at(lesson, part->stretch.offset_s) + 1, 0,
                               (double)lesson->n_steps);
    size_t start = size_less(first, WARMING_STEPS);
    struct activations activations = activations_create(1);
    for (size_t step = start; step < end + LOOKAHEAD_STEPS; step++) {
        struct step_features features = lesson_step(lesson, (int64_t)step);
        network_run(network, &activations, &features, step - start, 1);
        if (step >= first + LOOKAHEAD_STEPS)
            memcpy(log_odds + (step - LOOKAHEAD_STEPS) * STEP_TICKS,
                   activations_at(&activations, CALL_LAYER, step - start),
                   STEP_TICKS * sizeof *log_odds);
    }
    activations_free(&activations);
}

struct tally {
    double n_calls; /* true calls plus found calls */
    double n_pairs, n_strict_pairs;
};

/* A network hears two calls at once as one sound, which is parted afterwards; see concurrent.h. So
 * it is scored on sounds. The caller frees the items. */
static struct intervals sounds_of(const struct intervals *calls)
{
    struct intervals sounds = {NEW_ARRAY(struct interval, calls->n)};
    for (const struct interval *call = calls->items; calls->n && call < calls->items + calls->n;
         call++)
        if (sounds.n && interval_overlap_s(sounds.items[sounds.n - 1], *call) > min_concurrent_s)
            sounds.items[sounds.n - 1] = interval_around(sounds.items[sounds.n - 1], *call);
        else
            sounds.items[sounds.n++] = *call;
    return sounds;
}

static void tally_add(struct tally *tally, const struct intervals *true_calls,
                      const struct intervals *found_calls)
{
    struct intervals truth = sounds_of(true_calls);
    struct intervals found = sounds_of(found_calls);
    size_t n_pairs;
    struct pair *pairs = match_intervals(truth.items, truth.n, found.items, found.n, &n_pairs);
    tally->n_calls += (double)(truth.n + found.n);
    tally->n_pairs += (double)n_pairs;
    for (size_t i = 0; i < n_pairs; i++)
        tally->n_strict_pairs +=
            intervals_agree(truth.items[pairs[i].reference], found.items[pairs[i].found]);
    free(pairs);
    free(truth.items);
    free(found.items);
}

static struct detection_score score_of(struct tally tally)
{
    return (struct detection_score){2 * tally.n_pairs / tally.n_calls,
                                    2 * tally.n_strict_pairs / tally.n_calls};
}

static struct detection_score score_decoding(const struct predictions *all, size_t n_lessons,
                                             struct decoding decoding)
{
    struct tally tally = {0};
    struct intervals found = {0};
    for (const struct predictions *own = all; own < all + n_lessons; own++) {
        const struct lesson *lesson = own->lesson;
        size_t n_ticks = lesson->n_steps * STEP_TICKS;
        struct decoder decoder = decoder_start(decoding);
        found.n = 0;
        for (size_t tick = 0; tick < n_ticks || decoder.is_open; tick++) {
            struct step_span span;
            if (!decoder_add(&decoder, tick < n_ticks ? own->log_odds[tick] : QUIET_LOG_ODDS,
                             &span))
                continue;
            struct interval call = {lesson->times.origin_s + span.from * lesson->times.tick_s,
                                    lesson->times.origin_s + span.to * lesson->times.tick_s};
            if (lesson_covers(lesson, call))
                intervals_add(&found, call);
        }
        tally_add(&tally, &lesson->calls, &found);
    }
    free(found.items);
    return score_of(tally);
}

static double mean_of(struct detection_score score)
{
    return (score.f1 + score.strict_f1) / 2;
}

/* A low quantile of the true calls' lengths, or of the silences between them, in ticks. */
static float shortest(const struct lesson *lessons, size_t n_lessons, size_t n_calls,
                      bool of_silences)
{
    float *ticks = NEW_ARRAY(float, n_calls);
    size_t n = 0;
    for (const struct lesson *lesson = lessons; lesson < lessons + n_lessons; lesson++)
        for (size_t i = of_silences; i < lesson->calls.n; i++) {
            const struct interval *call = &lesson->calls.items[i];
            double length_s =
                of_silences ? call->onset_s - call[-1].offset_s : call->offset_s - call->onset_s;
            ticks[n++] = (float)fmax(0, length_s / lesson->times.tick_s);
        }
    float low = n ? vector_quantile(ticks, n, 0.02) : INFINITY;
    free(ticks);
    return low;
}

/* Tries a few multiples of the gap and the evidence in *decoding, and leaves the best there. */
static struct detection_score choose_decoding(const struct predictions *all, size_t n_lessons,
                                              size_t n_calls, struct decoding *decoding)
{
    static const float gap_factors[] = {1, 0.25F, 0.6F, 1.5F};
    static const float evidence_factors[] = {1, 0.25F, 0.5F, 2, 3};
    struct decoding plainest = *decoding;
    struct detection_score best = score_decoding(all, n_lessons, plainest);
    double to_beat = mean_of(best) + min_decoding_gain_calls / (double)n_calls;
    for (size_t i = 1; i < COUNT_OF(gap_factors) * COUNT_OF(evidence_factors); i++) {
        struct decoding tried = plainest;
        tried.gap = smaller(tried.gap * gap_factors[i % COUNT_OF(gap_factors)], MAX_MODEL_GAP_MS);
        tried.min_evidence *= evidence_factors[i / COUNT_OF(gap_factors)];
        struct detection_score score = score_decoding(all, n_lessons, tried);
        if (mean_of(score) > to_beat) {
            best = score;
            to_beat = mean_of(score);
            *decoding = tried;
        }
    }
    return best;
}

/* The folds' networks all set out from the same weights and stay near them, so their mean is a
 * network too ("model soup"). It has learned from everything, and needs no fit of its own. */
static void adapt_by_folds(struct network *mean, enum call_kind kind, const struct parts *parts,
                           const struct lesson *lessons, struct predictions *all,
                           struct fold_listener listener)
{
    struct network *network = NEW(struct network);
    memset(mean, 0, sizeof *mean);
    for (size_t fold = 0; fold < N_FOLDS; fold++) {
        network_adapt(network, kind, parts->items, parts->n, fold);
        for (const struct lesson_part *part = parts->items; part < parts->items + parts->n; part++)
            if (part->fold == fold)
                predict(network, part, all[part->lesson - lessons].log_odds);
        for (size_t i = 0; i < N_WEIGHTS; i++)
            mean->weights[i] += network->weights[i] / N_FOLDS;
        if (listener.done)
            listener.done(listener.user);
    }
    free(network);
}

struct validation model_train(struct model *model, enum call_kind kind,
                              const struct lesson *lessons, size_t n_lessons,
                              struct fold_listener listener)
{
    size_t n_calls = 0;
    struct tally by_default = {0};
    for (size_t i = 0; i < n_lessons; i++) {
        n_calls += lessons[i].calls.n;
        tally_add(&by_default, &lessons[i].calls, &lessons[i].found);
    }
    assert(n_calls);
    struct parts parts = {0};
    struct predictions *all = NEW_ARRAY(struct predictions, n_lessons);
    for (size_t i = 0, n_before = 0; i < n_lessons; n_before += lessons[i++].calls.n) {
        add_parts(&parts, &lessons[i], n_before, n_calls);
        all[i] =
            (struct predictions){&lessons[i], NEW_ARRAY(float, lessons[i].n_steps *STEP_TICKS)};
    }
    adapt_by_folds(&model->network, kind, &parts, lessons, all, listener);

    float min_length = shortest(lessons, n_lessons, n_calls, false);
    model->decoding =
        (struct decoding){.gap = (float)clamp(0.8 * shortest(lessons, n_lessons, n_calls, true),
                                              0.5, MAX_MODEL_GAP_MS),
                          .min_length = 0.5F * min_length,
                          .min_evidence = min_length,
                          .weighs_silence = true};
    struct validation validation = {.model =
                                        choose_decoding(all, n_lessons, n_calls, &model->decoding),
                                    .by_default = score_of(by_default)};
    model->kind =
        mean_of(validation.model) >= mean_of(validation.by_default) ? MODEL_NETWORK : MODEL_DEFAULT;

    for (size_t i = 0; i < n_lessons; i++)
        free(all[i].log_odds);
    free(all);
    free(parts.items);
    return validation;
}
