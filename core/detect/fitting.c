#include "core/detect/fitting.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <cblas.h>
#include <stdlib.h>

enum {
    BATCH = 128,
    MAX_BATCHES = 4000,
    PASSES = 12,
};
static const float peak_rate = 0.003F;
/* The weight decay is strong, since the network would easily memorise a minute of audio. */
static const float weight_decay = 8;
static const float hard_share = 0.5F; /* the share of each batch drawn from the hard examples */
static const double level_jitter = 0.1;
static const double band_jitter = 0.05;
static const double min_cue_deviation = 20;
/* The log odds, before any correction, of a step that the default detector has in a call. */
static const float verdict_log_odds = 2;
static const float momentum = 0.9F;
static const float square_momentum = 0.995F;

struct fit {
    struct network *network;
    struct network gradient, mean_gradient, mean_square;
    struct random random;
    float centres[N_CUES], scales[N_CUES]; /* a standardised cue is (cue - centre) * scale */

    float inputs[BATCH][N_INPUTS], verdicts[BATCH], truths[BATCH];
    float first[BATCH][N_FIRST_UNITS], second[BATCH][N_SECOND_UNITS];
    float first_errors[BATCH][N_FIRST_UNITS], second_errors[BATCH][N_SECOND_UNITS];
};

static void standardise(struct fit *fit, const struct example *examples, size_t n)
{
    for (size_t cue = 0; cue < N_CUES; cue++) {
        double sum = 0;
        double squares = 0;
        for (size_t i = 0; i < n; i++) {
            double value =
                (uint16_t)(examples[i].step[1].values[cue] - examples[i].step->values[cue]);
            sum += value;
            squares += value * value;
        }
        double mean = sum / (double)n;
        fit->centres[cue] = (float)mean;
        /* The deviation has a lower limit, or a cue that hardly varies in training would be
         * magnified in audio where it does vary. */
        fit->scales[cue] =
            (float)(1 / fmax(sqrt(fmax(0, squares / (double)n - mean * mean)), min_cue_deviation));
    }
}

static void draw_weights(struct random *random, float *weights, size_t count, double deviation)
{
    for (size_t i = 0; i < count; i++)
        weights[i] = (float)(deviation * random_normal(random));
}

/* Loads an example into a row of the batch, with random jitter on its levels and bands. The animal
 * may later be nearer, further or turned another way than in any example. */
VECTORISED static void load_example(struct fit *fit, size_t row, const struct example *example)
{
    float gains[N_CUES];
    float offsets[N_CUES];
    float level = (float)random_between(&fit->random, 1 - level_jitter, 1 + level_jitter);
    for (size_t cue = 0; cue < N_CUES; cue++) {
        float gain = cue < N_LEVEL_CUES ? level : 1;
        if (cue < N_BANDS)
            gain *= (float)random_between(&fit->random, 1 - band_jitter, 1 + band_jitter);
        gains[cue] = gain * fit->scales[cue];
        offsets[cue] = ((1 - gain) * CUE_OF_0_DB - fit->centres[cue]) * fit->scales[cue];
    }
    float *inputs = fit->inputs[row];
    context_gather(example->step, inputs);
    for (size_t window = 0; window < N_WINDOWS; window++)
        for (size_t cue = 0; cue < N_CUES; cue++)
            inputs[window * N_CUES + cue] =
                inputs[window * N_CUES + cue] * gains[cue] + offsets[cue];
    fit->verdicts[row] = context_verdict(example->step);
    fit->truths[row] = example->is_in_call;
}

VECTORISED static void run_layer(const float *inputs, int n_inputs, const float *weights,
                                 const float *biases, int n_units, float *units)
{
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, BATCH, n_units, n_inputs, 1, inputs,
                n_inputs, weights, n_units, 0, units, n_units);
    for (int row = 0; row < BATCH; row++)
        for (int unit = 0; unit < n_units; unit++)
            units[row * n_units + unit] = positive_part(units[row * n_units + unit] + biases[unit]);
}

/* Backpropagates through one layer, and writes its gradients to `weights` and `biases`. `errors`
 * come in for the units' outputs, and are changed to those for the sums before rectifying. */
VECTORISED static void differentiate_layer(const float *inputs, int n_inputs, const float *units,
                                           float *errors, int n_units, float *weights,
                                           float *biases)
{
    memset(biases, 0, (size_t)n_units * sizeof *biases);
    for (int row = 0; row < BATCH; row++)
        for (int unit = 0; unit < n_units; unit++) {
            errors[row * n_units + unit] *= units[row * n_units + unit] > 0 ? 1.0F : 0.0F;
            biases[unit] += errors[row * n_units + unit];
        }
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n_inputs, n_units, BATCH, 1, inputs,
                n_inputs, errors, n_units, 0, weights, n_units);
}

static void find_gradient(struct fit *fit)
{
    const struct network *network = fit->network;
    struct network *gradient = &fit->gradient;
    run_layer(*fit->inputs, N_INPUTS, *network->first, network->first_bias, N_FIRST_UNITS,
              *fit->first);
    run_layer(*fit->first, N_FIRST_UNITS, *network->second, network->second_bias, N_SECOND_UNITS,
              *fit->second);
    memset(gradient->last, 0, sizeof gradient->last);
    gradient->last_bias = 0;
    for (size_t row = 0; row < BATCH; row++) {
        float log_odds = network->last_bias + network->verdict * fit->verdicts[row] +
                         vector_dot(network->last, fit->second[row], N_SECOND_UNITS);
        /* Clamping the log odds keeps tiny errors from becoming denormal floats, which are slow. */
        float error = (1 / (1 + expf(-(float)clamp(log_odds, -15, 15))) - fit->truths[row]) / BATCH;
        gradient->last_bias += error;
        for (size_t unit = 0; unit < N_SECOND_UNITS; unit++) {
            gradient->last[unit] += error * fit->second[row][unit];
            fit->second_errors[row][unit] = error * network->last[unit];
        }
    }
    differentiate_layer(*fit->first, N_FIRST_UNITS, *fit->second, *fit->second_errors,
                        N_SECOND_UNITS, *gradient->second, gradient->second_bias);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, BATCH, N_FIRST_UNITS, N_SECOND_UNITS, 1,
                *fit->second_errors, N_SECOND_UNITS, *network->second, N_SECOND_UNITS, 0,
                *fit->first_errors, N_FIRST_UNITS);
    differentiate_layer(*fit->inputs, N_INPUTS, *fit->first, *fit->first_errors, N_FIRST_UNITS,
                        *gradient->first, gradient->first_bias);
}

/* Takes one step of Adam. The verdict's weight, which is the last, stays fixed, so that weight
 * decay leads back to the default detector. */
VECTORISED static void descend(struct fit *fit, float rate)
{
    float *restrict weights = (float *)fit->network;
    const float *restrict gradient = (const float *)&fit->gradient;
    float *restrict mean = (float *)&fit->mean_gradient;
    float *restrict square = (float *)&fit->mean_square;
    for (size_t i = 0; i < N_WEIGHTS - 1; i++) {
        /* A dead unit has no gradient, so its running mean would decay into denormal floats, which
         * are far slower to multiply. A tiny constant keeps it above them. */
        float own = gradient[i] + 1e-12F;
        mean[i] = momentum * mean[i] + (1 - momentum) * own;
        square[i] = square_momentum * square[i] + (1 - square_momentum) * own * own;
        weights[i] -= rate * (mean[i] / (sqrtf(square[i]) + 1e-7F) + weight_decay * weights[i]);
    }
}

/* Folds the cues' standardisation into the first layer, so that the network takes raw cues. */
static void fold_in_standardising(struct fit *fit)
{
    struct network *network = fit->network;
    for (size_t input = 0; input < N_INPUTS; input++)
        for (size_t unit = 0; unit < N_FIRST_UNITS; unit++) {
            network->first[input][unit] *= fit->scales[input % N_CUES];
            network->first_bias[unit] -= network->first[input][unit] * fit->centres[input % N_CUES];
        }
}

void network_fit(struct network *network, const struct example *examples, size_t n)
{
    memset(network, 0, sizeof *network);
    network->verdict = verdict_log_odds;
    if (!n)
        return;
    struct fit *fit = NEW(struct fit);
    fit->network = network;
    standardise(fit, examples, n);
    draw_weights(&fit->random, *network->first, (size_t)N_INPUTS * N_FIRST_UNITS,
                 0.5 / sqrt(N_INPUTS));
    draw_weights(&fit->random, *network->second, (size_t)N_FIRST_UNITS * N_SECOND_UNITS,
                 1 / sqrt(N_FIRST_UNITS));
    draw_weights(&fit->random, network->last, N_SECOND_UNITS, 1 / sqrt(N_SECOND_UNITS));
    size_t *hard = NEW_ARRAY(size_t, n);
    size_t n_hard = 0;
    for (size_t i = 0; i < n; i++)
        if (examples[i].is_hard)
            hard[n_hard++] = i;

    size_t n_batches = size_min(MAX_BATCHES, 1 + PASSES * n / BATCH);
    for (size_t batch = 0; batch < n_batches; batch++) {
        for (size_t row = 0; row < BATCH; row++) {
            bool takes_hard = n_hard && (float)row < hard_share * BATCH;
            load_example(fit, row,
                         &examples[takes_hard ? hard[random_index(&fit->random, n_hard)]
                                              : random_index(&fit->random, n)]);
        }
        find_gradient(fit);
        /* The rate rises for the first tenth, and then falls to nothing. */
        float done = ((float)batch + 0.5F) / (float)n_batches;
        descend(fit, peak_rate * smaller(10 * done, (1 - done) / 0.9F));
    }
    fold_in_standardising(fit);
    free(hard);
    free(fit);
}
