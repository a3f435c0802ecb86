#include "core/sim/echo.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <stdlib.h>

enum {
    N_REFLECTIONS = 96,
    STEP_FRAMES = 8192,
};

struct echo {
    size_t delays[N_REFLECTIONS];
    float gains[N_REFLECTIONS];
    size_t max_delay, n_filled;
    float *direct; /* max_delay frames of the past, and up to STEP_FRAMES more */
};

struct echo *echo_create(double decay_ms, uint32_t rate_hz, uint64_t seed)
{
    struct echo *echo = NEW(struct echo);
    struct random random = {seed};
    echo->max_delay = (size_t)(decay_ms * rate_hz / 1e3);
    echo->direct = NEW_ARRAY(float, echo->max_delay + STEP_FRAMES);
    for (size_t i = 0; i < N_REFLECTIONS; i++) {
        double progress = ((double)i + 1 + random_between(&random, 0, 1)) / (N_REFLECTIONS + 1);
        echo->delays[i] = (size_t)(progress * (double)echo->max_delay);
        echo->gains[i] = (float)((random_index(&random, 2) ? 1 : -1) * pow(10, -3 * progress));
    }
    vector_normalise(echo->gains, N_REFLECTIONS);
    float loudness = (float)pow(10, -random_between(&random, 0, 10) / 20);
    for (size_t i = 0; i < N_REFLECTIONS; i++)
        echo->gains[i] *= loudness;
    return echo;
}

void echo_destroy(struct echo *echo)
{
    if (echo)
        free(echo->direct);
    free(echo);
}

VECTORISED void echo_apply(struct echo *echo, float *block, size_t n_frames)
{
    for (size_t count; n_frames; block += count, n_frames -= count) {
        count = size_min(n_frames, STEP_FRAMES - echo->n_filled);
        float *now =
            memcpy(echo->direct + echo->max_delay + echo->n_filled, block, count * sizeof *block);
        for (size_t reflection = 0; reflection < N_REFLECTIONS; reflection++) {
            const float *earlier = now - echo->delays[reflection];
            float gain = echo->gains[reflection];
#pragma omp simd
            for (size_t i = 0; i < count; i++)
                block[i] += gain * earlier[i];
        }
        echo->n_filled = (echo->n_filled + count) % STEP_FRAMES;
        if (!echo->n_filled)
            memmove(echo->direct, echo->direct + STEP_FRAMES, echo->max_delay * sizeof *block);
    }
}
