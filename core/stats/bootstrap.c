#include "core/stats/bootstrap.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <stdlib.h>

enum {
    N_RESAMPLES = 10000,
};

/* Of a resample, or with NULL of the sample itself. */
static double mean_of(struct sample sample, struct random *random)
{
    double sum = 0;
    for (size_t i = 0; i < sample.n; i++)
        sum += sample.values[random ? random_index(random, sample.n) : i];
    return sample.n ? sum / (double)sample.n : 0;
}

struct difference bootstrap_difference(struct sample first, struct sample second)
{
    struct difference difference = {mean_of(first, NULL) - mean_of(second, NULL), NAN, NAN};
    if (first.n == 1 || second.n == 1)
        return difference;
    struct random random = {1};
    float *resampled = NEW_ARRAY(float, N_RESAMPLES);
    for (size_t i = 0; i < N_RESAMPLES; i++) {
        double mean = mean_of(first, &random);
        resampled[i] = (float)(mean - mean_of(second, &random));
    }
    difference.low = vector_quantile(resampled, N_RESAMPLES, 0.025);
    difference.high = vector_quantile(resampled, N_RESAMPLES, 0.975);
    free(resampled);
    return difference;
}
