#include "core/detect/training.h"

#include "core/detect/fitting.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

enum {
    BOUNDARY_STEPS = 5,
};

/* A decoding must beat the first guess by this many calls, or it would be fitted to one or two. */
static const double min_decoding_gain_calls = 1;

/* A lesson with the truth, the cross-validation fold and the predicted log odds of each step. */
struct lesson_steps {
    const struct lesson *lesson;
    bool *is_in_call;
    uint8_t *folds;
    float *log_odds; /* from the network that was fitted without the step's fold */
};

static size_t step_at(const struct lesson *lesson, double time_s)
{
    return (size_t)clamp(round((time_s - lesson->origin_s) / lesson->step_s), 0,
                         (double)lesson->n_steps);
}

/* Gives each step its truth and its fold. Folds end halfway between two calls. *n_calls_before is
 * the number of calls in earlier lessons, and is advanced past this lesson's. */
static struct lesson_steps steps_of(const struct lesson *lesson, size_t *n_calls_before,
                                    size_t n_calls)
{
    struct lesson_steps steps = {.lesson = lesson,
                                 .is_in_call = NEW_ARRAY(bool, lesson->n_steps),
                                 .folds = NEW_ARRAY(uint8_t, lesson->n_steps),
                                 .log_odds = NEW_ARRAY(float, lesson->n_steps)};
    const struct interval *calls = lesson->calls.items;
    size_t step = 0;
    for (size_t i = 0; i < lesson->calls.n; i++) {
        size_t first = step_at(lesson, calls[i].onset_s);
        size_t end = step_at(lesson, calls[i].offset_s);
        bool is_last = i + 1 == lesson->calls.n;
        size_t next = is_last ? lesson->n_steps : step_at(lesson, calls[i + 1].onset_s);
        /* Calls that touch are kept apart by one step. */
        for (size_t own = first; own < end; own++)
            steps.is_in_call[own] = is_last || own + 1 != next;
        for (; step < (is_last ? next : (end + next) / 2); step++)
            steps.folds[step] = (uint8_t)(N_FOLDS * *n_calls_before / n_calls);
        ++*n_calls_before;
    }
    for (; step < lesson->n_steps; step++)
        steps.folds[step] = (uint8_t)size_min(N_FOLDS * *n_calls_before / n_calls, N_FOLDS - 1);
    return steps;
}

static struct example example_of(const struct lesson_steps *steps, size_t step)
{
    struct example example = {.step = lesson_step(steps->lesson, step),
                              .is_in_call = steps->is_in_call[step]};
    example.is_hard = (context_verdict(example.step) > 0) != example.is_in_call;
    size_t end = size_min(step + BOUNDARY_STEPS + 1, steps->lesson->n_steps);
    for (size_t near = size_less(step, BOUNDARY_STEPS); near < end; near++)
        example.is_hard |= steps->is_in_call[near] != example.is_in_call;
    return example;
}

/* Fits the network to every fold but `left_out`. Pass N_FOLDS to use them all. */
static void fit_without(struct network *network, const struct lesson_steps *all, size_t n_lessons,
                        size_t left_out)
{
    struct example *examples = NULL;
    size_t n = 0;
    size_t capacity = 0;
    for (const struct lesson_steps *steps = all; steps < all + n_lessons; steps++) {
        const struct lesson *lesson = steps->lesson;
        size_t end = step_at(lesson, lesson->known.offset_s);
        for (size_t step = step_at(lesson, lesson->known.onset_s); step < end; step++)
            if (steps->folds[step] != left_out && context_has_sound(lesson_step(lesson, step))) {
                RESERVE(examples, capacity, n + 1);
                examples[n++] = example_of(steps, step);
            }
    }
    network_fit(network, examples, n);
    free(examples);
}

struct tally {
    double n_calls; /* true calls plus found calls */
    double n_pairs, n_strict_pairs;
};

static void tally_add(struct tally *tally, const struct intervals *truth,
                      const struct intervals *found)
{
    size_t n_pairs;
    struct pair *pairs = match_intervals(truth->items, truth->n, found->items, found->n, &n_pairs);
    tally->n_calls += (double)(truth->n + found->n);
    tally->n_pairs += (double)n_pairs;
    for (size_t i = 0; i < n_pairs; i++)
        tally->n_strict_pairs +=
            intervals_agree(truth->items[pairs[i].reference], found->items[pairs[i].found]);
    free(pairs);
}

static struct detection_score score_of(struct tally tally)
{
    return (struct detection_score){2 * tally.n_pairs / tally.n_calls,
                                    2 * tally.n_strict_pairs / tally.n_calls};
}

static struct detection_score score_decoding(const struct lesson_steps *all, size_t n_lessons,
                                             struct decoding decoding)
{
    struct tally tally = {0};
    struct intervals found = {0};
    for (const struct lesson_steps *steps = all; steps < all + n_lessons; steps++) {
        const struct lesson *lesson = steps->lesson;
        struct decoder decoder = decoder_start(decoding);
        found.n = 0;
        for (size_t step = 0; step < lesson->n_steps || decoder.is_open; step++) {
            struct step_span span;
            if (!decoder_add(&decoder,
                             step < lesson->n_steps ? steps->log_odds[step] : QUIET_LOG_ODDS,
                             &span))
                continue;
            struct interval call = {lesson->origin_s + span.from * lesson->step_s,
                                    lesson->origin_s + span.to * lesson->step_s};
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

/* A low quantile of the true calls' lengths, or of the silences between them, in steps. */
static float shortest(const struct lesson *lessons, size_t n_lessons, size_t n_calls,
                      bool of_silences)
{
    float *steps = NEW_ARRAY(float, n_calls);
    size_t n = 0;
    for (const struct lesson *lesson = lessons; lesson < lessons + n_lessons; lesson++)
        for (size_t i = of_silences; i < lesson->calls.n; i++) {
            const struct interval *call = &lesson->calls.items[i];
            double length_s =
                of_silences ? call->onset_s - call[-1].offset_s : call->offset_s - call->onset_s;
            steps[n++] = (float)fmax(0, length_s / lesson->step_s);
        }
    float low = n ? vector_quantile(steps, n, 0.02) : INFINITY;
    free(steps);
    return low;
}

/* Tries a few multiples of the gap and the evidence in *decoding, and leaves the best there. */
static struct detection_score choose_decoding(const struct lesson_steps *all, size_t n_lessons,
                                              size_t n_calls, struct decoding *decoding)
{
    static const float gap_factors[] = {1, 0.25F, 0.6F, 1.5F};
    static const float evidence_factors[] = {1, 0.25F, 0.5F, 2, 3};
    struct decoding plainest = *decoding;
    struct detection_score best = score_decoding(all, n_lessons, plainest);
    double to_beat = mean_of(best) + min_decoding_gain_calls / (double)n_calls;
    for (size_t i = 1; i < COUNT_OF(gap_factors) * COUNT_OF(evidence_factors); i++) {
        struct decoding tried = plainest;
        tried.gap =
            smaller(tried.gap * gap_factors[i % COUNT_OF(gap_factors)], MAX_MODEL_GAP_STEPS);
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

struct validation model_train(struct model *model, const struct lesson *lessons, size_t n_lessons)
{
    size_t n_calls = 0;
    struct tally by_default = {0};
    for (size_t i = 0; i < n_lessons; i++) {
        n_calls += lessons[i].calls.n;
        tally_add(&by_default, &lessons[i].calls, &lessons[i].found);
    }
    assert(n_calls);
    struct lesson_steps *all = NEW_ARRAY(struct lesson_steps, n_lessons);
    for (size_t i = 0, n_before = 0; i < n_lessons; i++)
        all[i] = steps_of(&lessons[i], &n_before, n_calls);

    for (size_t fold = 0; fold < N_FOLDS; fold++) {
        fit_without(&model->network, all, n_lessons, fold);
        for (struct lesson_steps *steps = all; steps < all + n_lessons; steps++)
            for (size_t step = 0; step < steps->lesson->n_steps; step++)
                if (steps->folds[step] == fold)
                    steps->log_odds[step] =
                        network_log_odds(&model->network, lesson_step(steps->lesson, step));
    }
    float min_length = shortest(lessons, n_lessons, n_calls, false);
    model->decoding =
        (struct decoding){.gap = (float)clamp(0.6 * shortest(lessons, n_lessons, n_calls, true),
                                              0.25, MAX_MODEL_GAP_STEPS),
                          .min_length = 0.5F * min_length,
                          .min_evidence = min_length};
    struct validation validation = {.model =
                                        choose_decoding(all, n_lessons, n_calls, &model->decoding),
                                    .by_default = score_of(by_default)};
    fit_without(&model->network, all, n_lessons, N_FOLDS);

    for (struct lesson_steps *steps = all; steps < all + n_lessons; steps++) {
        free(steps->is_in_call);
        free(steps->folds);
        free(steps->log_odds);
    }
    free(all);
    return validation;
}

bool validation_favours_model(struct validation validation)
{
    return mean_of(validation.model) >= mean_of(validation.by_default);
}
