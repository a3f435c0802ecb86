#include "core/detect/fitting.h"

#include "core/memory.h"

#include <cblas.h>
#include <stdlib.h>

/* The output that does not wait only announces calls, and so counts for less. */
static const float onset_weight = 0.5F;
static const float momentum = 0.9F;
static const float square_momentum = 0.99F;
/* A batch's gradient is cut to this length, so that one odd example cannot undo the fit. */
static const float max_gradient_length = 1;
static const float warming_share = 0.05F;
/* Beyond these log odds, errors would become denormal floats, which are slow. */
static const double max_log_odds = 15;

void network_randomise(struct network *network, struct random *random)
{
    memset(network, 0, sizeof *network);
    for (size_t index = 1; index < N_LAYERS; index++) {
        /* He's variance keeps the size of the signal. The other layers start by adding little. */
        const struct layer *layer = &layers[index];
        double variance = (layer->kind == LAYER_RECTIFIED ? 2 : 0.1) / (double)layer_inputs(layer);
        float *weights = network->weights + layer_first_weight(index);
        for (size_t i = 0; i < layer_inputs(layer) * layer->n_channels; i++)
            weights[i] = (float)(sqrt(variance) * random_normal(random));
    }
}

/* Sets the error of one output, and returns its loss. */
static double compare(float log_odds, bool is_in_call, float weight, float *error)
{
    float chance = 1 / (1 + expf(-(float)clamp(log_odds, -max_log_odds, max_log_odds)));
    *error = weight / EXAMPLE_TICKS * (chance - (float)is_in_call);
    return -weight / EXAMPLE_TICKS * logf(is_in_call ? chance : 1 - chance);
}

static double compare_outputs(const struct example *example, const struct activations *activations,
                              struct activations *errors)
{
    double loss = 0;
    for (size_t step = 0; step < EXAMPLE_STEPS; step++) {
        size_t now = (step + 1) * STEP_TICKS - 1;
        loss += compare(*activations_at(activations, ONSET_LAYER, step), example->is_in_call[now],
                        onset_weight * example->weights[now],
                        activations_at(errors, ONSET_LAYER, step));
        for (size_t i = 0; i < STEP_TICKS && step >= LOOKAHEAD_STEPS; i++) {
            size_t tick = (step - LOOKAHEAD_STEPS) * STEP_TICKS + i;
            loss +=
                compare(activations_at(activations, CALL_LAYER, step)[i], example->is_in_call[tick],
                        example->weights[tick], activations_at(errors, CALL_LAYER, step) + i);
        }
    }
    return loss;
}

/* Turns the errors of a step's outputs into those of its sums, and passes them on to a residual. */
VECTORISED static void undo_rectifying(const struct activations *activations,
                                       struct activations *errors, size_t index, size_t step)
{
    size_t count = (size_t)layers[index].n_positions * layers[index].n_channels;
    const float *restrict outputs = activations_at(activations, index, step);
    const float *restrict residual = layer_residual(activations, index, step);
    float *restrict own = activations_at(errors, index, step);
    float *restrict passed = layer_residual(errors, index, step);
    for (size_t i = 0; i < count && !residual; i++)
        own[i] *= outputs[i] > 0 ? 1.0F : 0.0F;
    for (size_t i = 0; i < count && residual; i++) {
        passed[i] += own[i];
        own[i] *= outputs[i] > residual[i] ? 1.0F : 0.0F;
    }
}

/* Adds the errors of gathered inputs to the outputs that they were gathered from. */
VECTORISED static void scatter(struct activations *errors, size_t index, size_t first_step)
{
    const struct layer *layer = &layers[index];
    size_t n_channels = layers[layer->source].n_channels;
    size_t tap_inputs = layer->width * n_channels;
    const float *from = errors->inputs;
    for (size_t step = first_step; step < first_step + CHUNK_STEPS; step++)
        for (size_t position = 0; position < layer->n_positions; position++)
            for (size_t tap = 0; tap < layer->n_taps; tap++, from += tap_inputs) {
                float *to = activations_at(errors, layer->source, step - tap * layer->dilation) +
                            position * layer->stride * n_channels;
#pragma omp simd
                for (size_t i = 0; i < tap_inputs; i++)
                    to[i] += from[i];
            }
}

/* Backpropagates a chunk of steps through one layer. */
VECTORISED static void differentiate_layer(const float *weights, struct activations *activations,
                                           struct activations *errors, size_t index,
                                           size_t first_step, float *gradient)
{
    const struct layer *layer = &layers[index];
    int n_rows = CHUNK_STEPS * layer->n_positions;
    int n_inputs = (int)layer_inputs(layer);
    int n_channels = layer->n_channels;
    for (size_t step = 0; step < CHUNK_STEPS && layer->kind != LAYER_LINEAR; step++)
        undo_rectifying(activations, errors, index, first_step + step);
    const float *own = activations_at(errors, index, first_step);
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n_inputs, n_channels, n_rows, 1,
                layer_gather(activations, index, first_step, CHUNK_STEPS), n_inputs, own,
                n_channels, 1, gradient, n_channels);
    float *restrict biases = gradient + (size_t)n_inputs * layer->n_channels;
    for (int row = 0; row < n_rows; row++)
        for (int channel = 0; channel < n_channels; channel++)
            biases[channel] += own[row * n_channels + channel];
    if (!layer->source)
        return;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, n_rows, n_inputs, n_channels, 1, own,
                n_channels, weights, n_channels, 0, errors->inputs, n_inputs);
    scatter(errors, index, first_step);
}

double network_differentiate(const struct network *network, const struct example *example,
                             struct activations *activations, struct activations *errors,
                             struct network *gradient)
{
    network_run(network, activations, example->features, 0, EXAMPLE_STEPS);
    activations_clear(errors);
    double loss = compare_outputs(example, activations, errors);
    /* An output reaches only later steps and layers, so its error is complete when its turn comes.
     */
    for (size_t end = EXAMPLE_STEPS; end; end -= CHUNK_STEPS)
        for (size_t index = N_LAYERS; --index;) {
            size_t first = layer_first_weight(index);
            differentiate_layer(network->weights + first, activations, errors, index,
                                end - CHUNK_STEPS, gradient->weights + first);
        }
    return loss;
}

struct adam {
    struct network gradient, mean, square;
    float mean_bias, square_bias; /* These are the shares of the zeros that the means began as. */
};

VECTORISED static void descend(struct network *network, struct adam *adam,
                               const struct fitting_plan *plan, float rate)
{
    float *restrict gradient = adam->gradient.weights;
    float *restrict mean = adam->mean.weights;
    float *restrict square = adam->square.weights;
    float length = sqrtf(vector_dot(gradient, gradient, N_WEIGHTS));
    float scale = 1 / larger((float)plan->batch_examples, length / max_gradient_length);
    float mean_scale = 1 / (1 - (adam->mean_bias *= momentum));
    float square_scale = 1 / (1 - (adam->square_bias *= square_momentum));
    float decay = plan->weight_decay;
    for (size_t i = 0; i < N_WEIGHTS; i++) {
        /* A dead unit has no gradient. A tiny constant keeps its means above the denormal floats.
         */
        float own = scale * gradient[i] + 1e-12F;
        mean[i] = momentum * mean[i] + (1 - momentum) * own;
        square[i] = square_momentum * square[i] + (1 - square_momentum) * own * own;
        network->weights[i] -=
            rate * (mean_scale * mean[i] / (sqrtf(square_scale * square[i]) + 1e-7F) +
                    decay * network->weights[i]);
        gradient[i] = 0;
    }
}

void network_fit(struct network *network, const struct fitting_plan *plan)
{
    struct adam *adam = NEW(struct adam);
    adam->mean_bias = adam->square_bias = 1;
    struct example *example = NEW(struct example);
    struct activations activations = activations_create(EXAMPLE_STEPS);
    struct activations errors = activations_create(EXAMPLE_STEPS);
    for (size_t batch = 0; batch < plan->n_batches; batch++) {
        for (size_t i = 0; i < plan->batch_examples; i++) {
            plan->draw(plan->user, example);
            network_differentiate(network, example, &activations, &errors, &adam->gradient);
        }
        /* The rate rises at first, and then falls to nothing. */
        float done = ((float)batch + 0.5F) / (float)plan->n_batches;
        descend(network, adam, plan,
                plan->peak_rate * smaller(done / warming_share, (1 - done) / (1 - warming_share)));
    }
    activations_free(&activations);
    activations_free(&errors);
    free(example);
    free(adam);
}
