/* A small convolutional network that runs on a stream. For each step it gives the log odds that a
 * call is sounding now, and the log odds for two ticks LOOKAHEAD_STEPS earlier, which are far
 * surer.
 *
 * Three layers look at patches of time and frequency, and a fourth joins the frequencies. Dilated
 * residual layers then look back, and lead to the first output. More of them look both ways, and
 * lead to the second. */
#pragma once
#include "core/detect/features.h"

enum {
    LOOKAHEAD_STEPS = 16,
    N_WEIGHTS = 37851,
};

struct network {
    float weights[N_WEIGHTS];
};

/* Every layer is one convolution over steps and positions, which stand for frequencies. */
struct layer {
    uint8_t source; /* This is the layer whose outputs it reads. Layer 0 holds the features. */
    uint8_t n_positions, n_channels;
    uint8_t width, stride;    /* These are in positions of the source. */
    uint8_t n_taps, dilation; /* It reads the steps 0, dilation, 2 * dilation... before its own. */
    enum {
        LAYER_RECTIFIED,
        LAYER_RESIDUAL, /* Its source is added to its rectified sums. */
        LAYER_CENTRED,  /* The same holds, but the source is taken at the middle tap. */
        LAYER_LINEAR,
    } kind;
};

enum {
    ONSET_LAYER = 9,
    CALL_LAYER = 15,
    N_LAYERS,
    CHUNK_STEPS = 32, /* So many steps are multiplied at once, which fit in the cache. */
};
extern const struct layer layers[N_LAYERS];

/* Returns how many inputs each unit has. A layer's weights are a row of n_channels for each input,
 * followed by a row of biases. */
size_t layer_inputs(const struct layer *layer);
size_t layer_first_weight(size_t index);

/* The outputs of every layer for the latest steps. Steps before the first are all zeros. */
struct activations {
    float *outputs[N_LAYERS];
    size_t kept_steps[N_LAYERS]; /* Each is a power of two. */
    float *inputs;               /* This is room for layer_gather. */
};

/* Makes room for passes of up to `max_steps` at once. */
struct activations activations_create(size_t max_steps);
void activations_free(struct activations *activations);
void activations_clear(struct activations *activations);

/* A step that has wrapped round below 0 is allowed. */
static inline float *activations_at(const struct activations *activations, size_t index,
                                    uint64_t step)
{
    return activations->outputs[index] + (step & (activations->kept_steps[index] - 1)) *
                                             layers[index].n_positions * layers[index].n_channels;
}

/* Returns what a residual layer adds to its rectified sums at this step, or NULL. */
float *layer_residual(const struct activations *activations, size_t index, uint64_t step);

/* Writes a row of the layer's inputs for each of its positions in up to CHUNK_STEPS steps, and
 * returns those rows. */
float *layer_gather(const struct activations *activations, size_t index, uint64_t first_step,
                    size_t n_steps);

/* Computes consecutive steps. Either n_steps is 1, or first_step is 0. */
void network_run(const struct network *network, struct activations *activations,
                 const struct step_features *features, uint64_t first_step, size_t n_steps);
