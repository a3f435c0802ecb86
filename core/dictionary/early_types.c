#include "core/dictionary/early_types.h"

#include "core/memory.h"

size_t early_types_bytes(size_t n)
{
    return sizeof(struct early_types) + n * sizeof(struct early_type);
}

struct early_types *early_types_create(size_t n)
{
    struct early_types *early = memory_zeroed(1, early_types_bytes(n));
    early->n = n;
    return early;
}

void softmax(float *scores, size_t count)
{
    float best = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++)
        best = larger(best, scores[i]);
    for (size_t i = 0; i < count; i++)
        sum += scores[i] = expf(larger(scores[i] - best, -40));
    for (size_t i = 0; i < count; i++)
        scores[i] /= sum;
}

void early_type_distances(const struct early_type *type, const struct squeak_start *start,
                          float distances[START_STEPS])
{
    double sum = 0, usual_sum = 0, squares = 0, usual_squares = 0, products = 0;
    for (size_t step = 0; step < start->n_steps; step++) {
        for (size_t row = 0; row < GRID_ROWS; row++) {
            double cell = start->cells[step][row], usual = type->usual[step][row];
            sum += cell;
            usual_sum += usual;
            squares += cell * cell;
            usual_squares += usual * usual;
            products += cell * usual;
        }
        double n = (double)(step + 1) * GRID_ROWS;
        double spread = (squares - sum * sum / n) * (usual_squares - usual_sum * usual_sum / n);
        distances[step] = (float)(1 - (products - sum * usual_sum / n) / sqrt(fmax(spread, 1)));
    }
}

static float score_of(const struct early_types *early, const struct early_type *type,
                      const struct squeak_start *start)
{
    float score = 0;
    for (size_t step = 0; step < start->n_steps; step++) {
        float sum = 0;
        for (size_t row = 0; row < GRID_ROWS; row++)
            sum += (float)(type->weights[step][row] - ZERO_WEIGHT_LEVEL) * start->cells[step][row];
        score += early->weight_step * sum + type->biases[step];
    }
    return score;
}

void early_types_judge(const struct early_types *early, const struct squeak_start *start,
                       float *probabilities)
{
    for (size_t i = 0; i < early->n; i++)
        probabilities[i] = score_of(early, &early->types[i], start);
    softmax(probabilities, early->n);
    if (!start->n_steps)
        return;
    const struct early_type *best = &early->types[vector_peak(probabilities, early->n)];
    float distances[START_STEPS];
    early_type_distances(best, start, distances);
    float limit = best->max_distances[start->n_steps - 1];
    float likeness = powf(limit / larger(distances[start->n_steps - 1], limit), 4);
    for (size_t i = 0; i < early->n; i++)
        probabilities[i] *= likeness;
}
