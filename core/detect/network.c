#include "core/detect/network.h"

#include "core/memory.h"

#include <assert.h>
#include <cblas.h>
#include <stdlib.h>

enum {
    INPUT_CHANNELS = 4,
    WIDE = 32,
    N_PARTIAL_SUMS = 4, /* It divides every layer's number of inputs. */
};

/* clang-format off */
const struct layer layers[N_LAYERS] = {
    /* source, positions, channels, width, stride, taps, dilation */
    { 0, N_BANDS, INPUT_CHANNELS},
    { 0, 26,   16, 6, 2, 2,  1},
    { 1, 12,   16, 4, 2, 2,  1},
    { 2,  5,   24, 4, 2, 2,  2},
    { 3,  1, WIDE, 5, 1, 1,  1},
    { 4,  1, WIDE, 1, 1, 3,  1, LAYER_RESIDUAL},
    { 5,  1, WIDE, 1, 1, 3,  3, LAYER_RESIDUAL},
    { 6,  1, WIDE, 1, 1, 3,  9, LAYER_RESIDUAL},
    { 7,  1, WIDE, 1, 1, 3, 27, LAYER_RESIDUAL},
    [ONSET_LAYER] =
    { 8,  1,    1, 1, 1, 1,  1, LAYER_LINEAR},
    { 8,  1, WIDE, 1, 1, 3,  1, LAYER_CENTRED},
    {10,  1, WIDE, 1, 1, 3,  2, LAYER_CENTRED},
    {11,  1, WIDE, 1, 1, 3,  4, LAYER_CENTRED},
    {12,  1, WIDE, 1, 1, 3,  8, LAYER_CENTRED},
    {13,  1, WIDE, 1, 1, 3,  1, LAYER_CENTRED},
    [CALL_LAYER] =
    {14,  1, STEP_TICKS, 1, 1, 1, 1, LAYER_LINEAR},
};
/* clang-format on */

size_t layer_inputs(const struct layer *layer)
{
    return (size_t)layer->n_taps * layer->width * layers[layer->source].n_channels;
}

static size_t layer_weights(const struct layer *layer)
{
    return (layer_inputs(layer) + 1) * layer->n_channels;
}

size_t layer_first_weight(size_t index)
{
    size_t first = 0;
    for (size_t earlier = 1; earlier < index; earlier++)
        first += layer_weights(&layers[earlier]);
    return first;
}

static size_t kept_floats(const struct activations *activations, size_t index)
{
    return activations->kept_steps[index] * layers[index].n_positions * layers[index].n_channels;
}

static size_t steps_to_keep(size_t index, size_t max_steps)
{
    size_t needed = max_steps;
    for (const struct layer *reader = layers + 1; reader < layers + N_LAYERS; reader++)
        if (reader->source == index)
            needed = size_max(needed, max_steps + (size_t)(reader->n_taps - 1) * reader->dilation);
    size_t kept = 1;
    while (kept < needed)
        kept *= 2;
    return kept;
}

struct activations activations_create(size_t max_steps)
{
    assert(layer_first_weight(N_LAYERS) == N_WEIGHTS);
    struct activations activations = {0};
    size_t most_inputs = 0;
    for (size_t index = 0; index < N_LAYERS; index++) {
        activations.kept_steps[index] = steps_to_keep(index, max_steps);
        activations.outputs[index] = NEW_ROWS(kept_floats(&activations, index));
        most_inputs =
            size_max(most_inputs, layers[index].n_positions * layer_inputs(&layers[index]));
    }
    activations.inputs = NEW_ROWS(size_min(max_steps, CHUNK_STEPS) * most_inputs);
    return activations;
}

void activations_free(struct activations *activations)
{
    for (size_t index = 0; index < N_LAYERS; index++)
        free(activations->outputs[index]);
    free(activations->inputs);
}

void activations_clear(struct activations *activations)
{
    for (size_t index = 0; index < N_LAYERS; index++)
        memset(activations->outputs[index], 0, kept_floats(activations, index) * sizeof(float));
}

float *layer_residual(const struct activations *activations, size_t index, uint64_t step)
{
    const struct layer *layer = &layers[index];
    if (layer->kind != LAYER_RESIDUAL && layer->kind != LAYER_CENTRED)
        return NULL;
    return activations_at(activations, layer->source,
                          step - (layer->kind == LAYER_CENTRED ? layer->dilation : 0));
}

float *layer_gather(const struct activations *activations, size_t index, uint64_t first_step,
                    size_t n_steps)
{
    const struct layer *layer = &layers[index];
    size_t n_channels = layers[layer->source].n_channels;
    size_t n_inputs = layer_inputs(layer);
    size_t tap_inputs = layer->width * n_channels;
    for (size_t step = 0; step < n_steps; step++)
        for (size_t tap = 0; tap < layer->n_taps; tap++) {
            const float *from = activations_at(activations, layer->source,
                                               first_step + step - tap * layer->dilation);
            float *to =
                activations->inputs + step * layer->n_positions * n_inputs + tap * tap_inputs;
            for (size_t position = 0; position < layer->n_positions; position++)
                memcpy(to + position * n_inputs, from + position * layer->stride * n_channels,
                       tap_inputs * sizeof *to);
        }
    return activations->inputs;
}

/* The scales bring the codes to about the size that the first weights are drawn for. */
VECTORISED static void decode_features(const struct step_features *features, float *restrict inputs)
{
    for (size_t band = 0; band < N_BANDS; band++, inputs += INPUT_CHANNELS) {
        inputs[0] = (float)features->snrs[0][band] / 64;
        inputs[1] = (float)features->snrs[1][band] / 64;
        inputs[2] = (float)features->levels[band] / 128;
        inputs[3] = (float)features->band_level / 256;
    }
}

/* Adds a row of inputs times the weights. There are several sums for each channel, so that an
 * addition need not wait for the one before. */
UNSANITIZED __attribute__((always_inline)) static inline void
add_row_product(const float *inputs, size_t n_inputs, const float *weights, size_t n_channels,
                float *outputs)
{
    float sums[N_PARTIAL_SUMS][WIDE];
#pragma GCC unroll 4
    for (size_t part = 0; part < N_PARTIAL_SUMS; part++)
#pragma omp simd
        for (size_t channel = 0; channel < n_channels; channel++)
            sums[part][channel] = 0;
    for (size_t first = 0; first < n_inputs; first += N_PARTIAL_SUMS)
#pragma GCC unroll 4
        for (size_t part = 0; part < N_PARTIAL_SUMS; part++)
#pragma omp simd
            for (size_t channel = 0; channel < n_channels; channel++)
                sums[part][channel] +=
                    inputs[first + part] * weights[(first + part) * n_channels + channel];
#pragma omp simd
    for (size_t channel = 0; channel < n_channels; channel++)
        outputs[channel] +=
            (sums[0][channel] + sums[1][channel]) + (sums[2][channel] + sums[3][channel]);
}

/* For a single step, OpenBLAS spends longer on locking and packing than on the product. The usual
 * numbers of channels are given as constants here, so that the sums stay in registers. */
UNSANITIZED VECTORISED static void add_step_product(const float *inputs, size_t n_inputs,
                                                    const float *weights, const struct layer *layer,
                                                    float *outputs)
{
    size_t n_channels = layer->n_channels;
    for (size_t row = 0; row < layer->n_positions; row++, inputs += n_inputs, outputs += n_channels)
        if (n_channels == 16)
            add_row_product(inputs, n_inputs, weights, 16, outputs);
        else if (n_channels == 24)
            add_row_product(inputs, n_inputs, weights, 24, outputs);
        else if (n_channels == WIDE)
            add_row_product(inputs, n_inputs, weights, WIDE, outputs);
        else
            add_row_product(inputs, n_inputs, weights, n_channels, outputs);
}

VECTORISED static void run_layer(const float *weights, struct activations *activations,
                                 size_t index, uint64_t first_step, size_t n_steps)
{
    const struct layer *layer = &layers[index];
    int n_rows = (int)n_steps * layer->n_positions;
    int n_inputs = (int)layer_inputs(layer);
    int n_channels = layer->n_channels;
    const float *inputs = layer_gather(activations, index, first_step, n_steps);
    float *outputs = activations_at(activations, index, first_step);
    const float *biases = weights + (size_t)n_inputs * layer->n_channels;
    for (size_t row = 0; row < (size_t)n_rows; row++)
        memcpy(outputs + row * layer->n_channels, biases, layer->n_channels * sizeof *biases);
    if (n_steps == 1)
        add_step_product(inputs, (size_t)n_inputs, weights, layer, outputs);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n_rows, n_channels, n_inputs, 1,
                    inputs, n_inputs, weights, n_channels, 1, outputs, n_channels);
    if (layer->kind == LAYER_LINEAR)
        return;
    for (int i = 0; i < n_rows * n_channels; i++)
        outputs[i] = positive_part(outputs[i]);
    for (size_t step = 0; step < n_steps && layer->kind != LAYER_RECTIFIED; step++) {
        const float *restrict residual = layer_residual(activations, index, first_step + step);
        for (size_t channel = 0; channel < layer->n_channels; channel++)
            outputs[step * layer->n_channels + channel] += residual[channel];
    }
}

void network_run(const struct network *network, struct activations *activations,
                 const struct step_features *features, uint64_t first_step, size_t n_steps)
{
    for (size_t done = 0; done < n_steps; done += CHUNK_STEPS) {
        size_t count = size_min(n_steps - done, CHUNK_STEPS);
        for (size_t step = done; step < done + count; step++)
            decode_features(&features[step], activations_at(activations, 0, first_step + step));
        const float *weights = network->weights;
        for (size_t index = 1; index < N_LAYERS; weights += layer_weights(&layers[index++]))
            run_layer(weights, activations, index, first_step + done, count);
    }
}
