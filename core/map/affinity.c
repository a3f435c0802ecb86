#include "core/map/affinity.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <cblas.h>
#include <stdlib.h>

enum {
    BATCH = 64, /* points whose distances to all others are taken in one product */
    MAX_NEWTON_STEPS = 60,
};
static const float entropy_tolerance = 0.01F;
static const float neglected_probability = 0.02F;

enum state {
    EMPTY,
    SETTLED,
    CHANGED,  /* its list is right, but not its probabilities */
    UNLISTED, /* its list must be made from scratch */
    NEW,      /* as UNLISTED, and the others' lists do not have it yet */
};

/* The list is always exactly the point's n nearest. It shrinks as neighbours leave, grows as nearer
 * ones come, and is made afresh when it has become too short. */
struct point {
    enum state state;
    size_t n, n_used;
    uint32_t *slots;
    float *distances; /* squared */
    float *probabilities;
    float precision;
};

struct affinity {
    size_t n_slots, dimensions, n_points;
    size_t max_neighbours, min_neighbours;
    double perplexity;
    struct point *points;
    bool *removed; /* since the last update */
    float *vectors, *lengths;
    float *batch_vectors, *batch_distances;
};

struct affinity *affinity_create(size_t n_slots, size_t dimensions, double perplexity)
{
    struct affinity *self = NEW(struct affinity);
    *self = (struct affinity){
        .n_slots = n_slots,
        .dimensions = dimensions,
        .max_neighbours = (size_t)(3.5 * perplexity),
        .min_neighbours = (size_t)(2.5 * perplexity),
        .perplexity = perplexity,
        .points = NEW_ARRAY(struct point, n_slots),
        .removed = NEW_ARRAY(bool, n_slots),
        .vectors = NEW_ARRAY(float, n_slots *dimensions),
        .lengths = NEW_ARRAY(float, n_slots),
        .batch_vectors = NEW_ARRAY(float, BATCH *dimensions),
        .batch_distances = NEW_ARRAY(float, BATCH *n_slots),
    };
    uint32_t *slots = NEW_ARRAY(uint32_t, n_slots * self->max_neighbours);
    float *values = NEW_ARRAY(float, 2 * n_slots * self->max_neighbours);
    for (size_t slot = 0; slot < n_slots; slot++) {
        self->points[slot].slots = slots + slot * self->max_neighbours;
        self->points[slot].distances = values + 2 * slot * self->max_neighbours;
        self->points[slot].probabilities = self->points[slot].distances + self->max_neighbours;
    }
    return self;
}

void affinity_destroy(struct affinity *affinity)
{
    if (!affinity)
        return;
    free(affinity->points[0].slots);
    free(affinity->points[0].distances);
    free(affinity->points);
    free(affinity->removed);
    free(affinity->vectors);
    free(affinity->lengths);
    free(affinity->batch_vectors);
    free(affinity->batch_distances);
    free(affinity);
}

void affinity_remove(struct affinity *affinity, size_t slot)
{
    affinity->points[slot].state = EMPTY;
    affinity->removed[slot] = true;
    affinity->n_points--;
}

void affinity_put(struct affinity *affinity, size_t slot, const float *vector)
{
    memcpy(affinity->vectors + slot * affinity->dimensions, vector,
           affinity->dimensions * sizeof *vector);
    affinity->lengths[slot] = vector_dot(vector, vector, affinity->dimensions);
    affinity->points[slot].state = NEW;
    affinity->points[slot].precision = 10;
    affinity->n_points++;
}

static void forget_removed(struct affinity *self, struct point *point)
{
    size_t n_kept = 0;
    while (n_kept < point->n && !self->removed[point->slots[n_kept]])
        n_kept++;
    if (n_kept < point->n)
        point->state = CHANGED;
    for (size_t i = n_kept; i < point->n; i++) {
        point->slots[n_kept] = point->slots[i];
        point->distances[n_kept] = point->distances[i];
        n_kept += !self->removed[point->slots[i]];
    }
    point->n = n_kept;
    if (point->n < self->min_neighbours)
        point->state = UNLISTED;
}

/* The caller has checked that it belongs in the list. */
static void insert(const struct affinity *self, struct point *point, size_t slot, float distance)
{
    size_t place = point->n < self->max_neighbours ? point->n++ : point->n - 1;
    for (; place && point->distances[place - 1] > distance; place--) {
        point->distances[place] = point->distances[place - 1];
        point->slots[place] = point->slots[place - 1];
    }
    point->distances[place] = distance;
    point->slots[place] = (uint32_t)slot;
}

/* Makes one point's list from its products with all, and offers a new point to the others. */
static void list_neighbours(struct affinity *self, size_t slot, const float *products)
{
    struct point *point = &self->points[slot];
    point->n = 0;
    for (size_t other = 0; other < self->n_slots; other++) {
        struct point *neighbour = &self->points[other];
        if (other == slot || neighbour->state == EMPTY)
            continue;
        float distance =
            larger(0, self->lengths[slot] + self->lengths[other] - 2 * products[other]);
        if (point->n < self->max_neighbours || distance < point->distances[point->n - 1])
            insert(self, point, other, distance);
        if (point->state == NEW && neighbour->state <= CHANGED &&
            distance < neighbour->distances[neighbour->n - 1]) {
            insert(self, neighbour, slot, distance);
            neighbour->state = CHANGED;
        }
    }
}

static void list_batch(struct affinity *self, const size_t *slots, size_t count)
{
    int dimensions = (int)self->dimensions;
    for (size_t i = 0; i < count; i++)
        memcpy(self->batch_vectors + i * self->dimensions,
               self->vectors + slots[i] * self->dimensions, self->dimensions * sizeof(float));
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, (int)self->n_slots, dimensions,
                1, self->batch_vectors, dimensions, self->vectors, dimensions, 0,
                self->batch_distances, (int)self->n_slots);
    for (size_t i = 0; i < count; i++)
        list_neighbours(self, slots[i], self->batch_distances + i * self->n_slots);
}

/* Sets the probabilities at the point's precision. Returns their entropy in bits, and in *slope
 * how fast that falls with the logarithm of the precision. */
VECTORISED static float weigh(struct point *point, float *slope)
{
    float total = 0, mean = 0, square = 0;
    float nearest = point->distances[0];
#pragma omp simd reduction(+ : total, mean, square)
    for (size_t i = 0; i < point->n; i++) {
        float bits = 60 - positive_part(60 - point->precision * (point->distances[i] - nearest));
        float weight = 1 / quick_exp2(bits);
        point->probabilities[i] = weight;
        total += weight;
        mean += weight * bits;
        square += weight * bits * bits;
    }
    for (size_t i = 0; i < point->n; i++)
        point->probabilities[i] *= 1 / total;
    mean /= total;
    *slope = (float)M_LN2 * (square / total - mean * mean);
    return log2f(total) + mean;
}

static void calibrate(const struct affinity *self, struct point *point)
{
    float wanted = log2f((float)clamp((double)(self->n_points - 1) / 3, 1, self->perplexity));
    for (int step = 0; point->n && step < MAX_NEWTON_STEPS; step++) {
        float slope;
        float excess = weigh(point, &slope) - wanted;
        if (fabsf(excess) < entropy_tolerance)
            break;
        /* The bounds are met only among equal points, whose entropy nothing can lower. */
        point->precision = (float)clamp(
            point->precision * exp(clamp(excess / larger(slope, 1e-6F), -1, 1)), 1e-2, 1e7);
    }
    point->n_used = point->n;
    for (float tail = 0; point->n_used > 1 &&
                         (tail += point->probabilities[point->n_used - 1]) < neglected_probability;)
        point->n_used--;
}

void affinity_update(struct affinity *affinity)
{
    struct point *points = affinity->points;
    for (size_t slot = 0; slot < affinity->n_slots; slot++)
        if (points[slot].state == SETTLED)
            forget_removed(affinity, &points[slot]);
    memset(affinity->removed, 0, affinity->n_slots * sizeof *affinity->removed);

    size_t batch[BATCH];
    size_t count = 0;
    for (size_t slot = 0; slot < affinity->n_slots; slot++) {
        if (points[slot].state >= UNLISTED)
            batch[count++] = slot;
        if (count == BATCH || (count && slot + 1 == affinity->n_slots)) {
            list_batch(affinity, batch, count);
            count = 0;
        }
    }
    for (size_t slot = 0; slot < affinity->n_slots; slot++)
        if (points[slot].state >= CHANGED) {
            calibrate(affinity, &points[slot]);
            points[slot].state = SETTLED;
        }
}

const float *affinity_vector(const struct affinity *affinity, size_t slot)
{
    return affinity->vectors + slot * affinity->dimensions;
}

struct neighbours affinity_of(const struct affinity *affinity, size_t slot)
{
    const struct point *point = &affinity->points[slot];
    return (struct neighbours){.n = point->n_used,
                               .slots = point->slots,
                               .probabilities = point->probabilities,
                               .reach = point->n_used ? point->distances[point->n_used - 1] : 0};
}
