/* Fits early types by minibatch Adam (Kingma and Ba, 2015). The loss is the cross-entropy summed
 * over the steps, so that one set of weights serves at every moment of a call. */
#include "core/dictionary/early_types.h"

#include "core/memory.h"
#include "core/random.h"

#include <cblas.h>
#include <stdlib.h>

enum {
    MIN_TYPE_CALLS = 5,
    BATCH_CALLS = 64,
    N_BATCHES = 800,
    INPUTS = GRID_ROWS + 1, /* The last input is always 1, and its weight is the bias. */
};
static const float first_learning_rate = 0.01F;
static const float weight_decay = 0.01F;
/* A live onset is mostly within 2 ms of the final one, and now and then far later. */
static const double onset_error_ms = 2;
static const double late_onset_share = 0.15, max_late_ms = 8;
/* This share of a type's calls are nearer to its usual start than its limit. */
static const double usual_share = 0.98;
static const float min_max_distance = 0.02F;

struct example {
    const struct patch *patch;
    size_t type;
};

struct training {
    struct example *examples;
    size_t n_examples, n_types;
    struct early_types *early;
    struct random random;

    float means[START_STEPS][GRID_ROWS], spread;             /* These standardise the cells. */
    float *weights, *gradient, *mean_gradient, *mean_square; /* [step][input][type] */
    float inputs[START_STEPS][BATCH_CALLS][INPUTS];
    float *errors; /* [step][call][type] */
};

static bool is_usable(const struct training_call *call)
{
    return call->match.label != NO_LABEL && !call->match.outlier;
}

/* Gives each label that has enough calls a type, in order of first appearance. */
static void choose_examples(struct training *self, const struct training_set *calls)
{
    int labels[MAX_TYPES] = {0};
    self->examples = NEW_ARRAY(struct example, calls->n);
    bool *is_counted = NEW_ARRAY(bool, calls->n);
    for (size_t first = 0; first < calls->n && self->n_types < MAX_TYPES; first++) {
        if (is_counted[first] || !is_usable(calls->calls[first]))
            continue;
        size_t end = self->n_examples;
        int label = calls->calls[first]->match.label;
        for (size_t i = first; i < calls->n; i++)
            if (calls->calls[i]->match.label == label && is_usable(calls->calls[i])) {
                is_counted[i] = true;
                self->examples[end++] = (struct example){&calls->calls[i]->patch, self->n_types};
            }
        if (end - self->n_examples >= MIN_TYPE_CALLS) {
            self->n_examples = end;
            labels[self->n_types++] = label;
        }
    }
    free(is_counted);
    self->early = early_types_create(self->n_types);
    for (size_t type = 0; type < self->n_types; type++)
        self->early->types[type].label = labels[type];
}

static struct squeak_start draw_start(struct training *self, const struct example *example)
{
    bool is_late = random_between(&self->random, 0, 1) < late_onset_share;
    return start_of_patch(example->patch,
                          is_late ? random_between(&self->random, 0, max_late_ms)
                                  : random_between(&self->random, -onset_error_ms, onset_error_ms));
}

/* Writes the mean start of the examples, and returns the standard deviation of their cells. */
static float average(const struct example *examples, size_t n, float means[START_STEPS][GRID_ROWS])
{
    float counts[START_STEPS] = {0};
    double squares = 0, n_cells = 0;
    memset(means, 0, START_STEPS * sizeof *means);
    for (size_t i = 0; i < n; i++) {
        struct squeak_start start = start_of_patch(examples[i].patch, 0);
        for (size_t step = 0; step < start.n_steps; step++, n_cells += GRID_ROWS) {
            counts[step]++;
            for (size_t row = 0; row < GRID_ROWS; row++) {
                float deviation = start.cells[step][row] - means[step][row];
                means[step][row] += deviation / counts[step];
                squares += deviation * (start.cells[step][row] - means[step][row]);
            }
        }
    }
    return (float)fmax(sqrt(squares / fmax(n_cells, 1)), 1);
}

static void describe_type(struct training *self, const struct example *examples, size_t n)
{
    struct early_type *type = &self->early->types[examples->type];
    float means[START_STEPS][GRID_ROWS];
    average(examples, n, means);
    for (size_t step = 0; step < START_STEPS; step++)
        for (size_t row = 0; row < GRID_ROWS; row++)
            type->usual[step][row] = (uint8_t)lroundf(smaller(2 * means[step][row], UINT8_MAX));

    float *distances = NEW_ARRAY(float, START_STEPS *n);
    size_t counts[START_STEPS] = {0};
    for (size_t i = 0; i < n; i++) {
        struct squeak_start start = draw_start(self, &examples[i]);
        float own[START_STEPS];
        early_type_distances(type, &start, own);
        for (size_t step = 0; step < start.n_steps; step++)
            distances[step * n + counts[step]++] = own[step];
    }
    /* Where few calls last so long, the limit of the step before is the better guess. */
    float limit = 1;
    for (size_t step = 0; step < START_STEPS; step++) {
        if (counts[step] >= size_max(MIN_TYPE_CALLS, n / 10))
            limit = vector_quantile(distances + step * n, counts[step], usual_share);
        type->max_distances[step] = larger(limit, min_max_distance);
    }
    free(distances);
}

/* Fills the inputs with a random batch. Returns the most steps that any of its calls has. */
static size_t draw_batch(struct training *self, size_t types[BATCH_CALLS],
                         size_t steps[BATCH_CALLS])
{
    size_t max_steps = 0;
    memset(self->inputs, 0, sizeof self->inputs);
    for (size_t call = 0; call < BATCH_CALLS; call++) {
        const struct example *example =
            &self->examples[random_index(&self->random, self->n_examples)];
        struct squeak_start start = draw_start(self, example);
        types[call] = example->type;
        max_steps = size_max(max_steps, steps[call] = start.n_steps);
        for (size_t step = 0; step < start.n_steps; step++) {
            float *inputs = self->inputs[step][call];
            for (size_t row = 0; row < GRID_ROWS; row++)
                inputs[row] = (start.cells[step][row] - self->means[step][row]) / self->spread;
            inputs[GRID_ROWS] = 1;
        }
    }
    return max_steps;
}

/* Turns what each step adds to a call's scores into the gradient of the loss for that. */
static void find_errors(const struct training *self, size_t call, size_t type, size_t n_steps)
{
    size_t n = self->n_types, stride = BATCH_CALLS * n;
    float *errors = self->errors + call * n;
    for (size_t step = 1; step < n_steps; step++)
        cblas_saxpy((int)n, 1, errors + (step - 1) * stride, 1, errors + step * stride, 1);
    for (size_t step = n_steps; step--;) {
        softmax(errors + step * stride, n);
        errors[step * stride + type] -= 1;
        if (step + 1 < n_steps)
            cblas_saxpy((int)n, 1, errors + (step + 1) * stride, 1, errors + step * stride, 1);
    }
}

VECTORISED static void descend(struct training *self, size_t count, float rate)
{
    for (size_t i = 0; i < count; i++) {
        float gradient = self->gradient[i] + weight_decay * self->weights[i] + 1e-12F;
        self->mean_gradient[i] += 0.1F * (gradient - self->mean_gradient[i]);
        self->mean_square[i] += 0.01F * (gradient * gradient - self->mean_square[i]);
        self->weights[i] -= rate * self->mean_gradient[i] / (sqrtf(self->mean_square[i]) + 1e-6F);
    }
}

static void learn_batch(struct training *self, float rate)
{
    size_t types[BATCH_CALLS], steps[BATCH_CALLS];
    size_t n_steps = draw_batch(self, types, steps), n = self->n_types;
    for (size_t step = 0; step < n_steps; step++)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, BATCH_CALLS, (int)n, INPUTS, 1,
                    self->inputs[step][0], INPUTS, self->weights + step * INPUTS * n, (int)n, 0,
                    self->errors + step * BATCH_CALLS * n, (int)n);
    for (size_t call = 0; call < BATCH_CALLS; call++)
        find_errors(self, call, types[call], steps[call]);
    for (size_t step = 0; step < n_steps; step++)
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, INPUTS, (int)n, BATCH_CALLS,
                    1.0F / BATCH_CALLS, self->inputs[step][0], INPUTS,
                    self->errors + step * BATCH_CALLS * n, (int)n, 0,
                    self->gradient + step * INPUTS * n, (int)n);
    descend(self, n_steps * INPUTS * n, rate);
}

/* Rounds the weights to bytes, and folds the standardising into them and the biases. */
static void keep_weights(const struct training *self)
{
    struct early_types *early = self->early;
    size_t n = self->n_types;
    float largest = 1e-6F;
    for (size_t step = 0; step < START_STEPS; step++)
        largest =
            larger(largest, vector_largest_size(self->weights + step * INPUTS * n, GRID_ROWS * n));
    early->weight_step = largest / self->spread / (ZERO_WEIGHT_LEVEL - 1);
    for (size_t index = 0; index < n; index++)
        for (size_t step = 0; step < START_STEPS; step++) {
            struct early_type *type = &early->types[index];
            const float *weights = self->weights + step * INPUTS * n + index;
            type->biases[step] = weights[GRID_ROWS * n];
            for (size_t row = 0; row < GRID_ROWS; row++) {
                float level = roundf(weights[row * n] / self->spread / early->weight_step);
                type->weights[step][row] = (uint8_t)(ZERO_WEIGHT_LEVEL + level);
                type->biases[step] -= level * early->weight_step * self->means[step][row];
            }
        }
}

static void fit(struct training *self)
{
    size_t n_weights = (size_t)START_STEPS * INPUTS * self->n_types;
    self->weights = NEW_ROWS(4 * n_weights);
    self->gradient = self->weights + n_weights;
    self->mean_gradient = self->gradient + n_weights;
    self->mean_square = self->mean_gradient + n_weights;
    self->errors = NEW_ROWS((size_t)START_STEPS * BATCH_CALLS * self->n_types);
    self->spread = average(self->examples, self->n_examples, self->means);
    for (size_t batch = 0; batch < N_BATCHES; batch++)
        learn_batch(self, first_learning_rate * (1 - (float)batch / N_BATCHES));
    keep_weights(self);
    free(self->errors);
    free(self->weights);
}

struct early_types *early_types_learn(const struct training_set *calls)
{
    struct training *self = NEW(struct training);
    choose_examples(self, calls);
    for (size_t first = 0, end = 0; first < self->n_examples; first = end) {
        while (end < self->n_examples && self->examples[end].type == self->examples[first].type)
            end++;
        describe_type(self, self->examples + first, end - first);
    }
    struct early_types *early = self->n_types ? self->early : NULL;
    if (early)
        fit(self);
    else
        free(self->early);
    free(self->examples);
    free(self);
    return early;
}
