#include "core/map/affinity.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <cblas.h>
#include <stdlib.h>

enum {
    BATCH = 64, /* points whose distances to all others are taken in one product */
    MAX_NEWTON_STEPS = 60,
};
static const float entropy_tolerance_bits = 0.01F;
/* The farthest neighbours are left out while their probabilities add up to less than this. */
static const float neglected_probability = 0.02F;
/* The length of a list, in multiples of the perplexity. The slack between them lets neighbours
 * leave without a new search each time. */
static const double min_list_perplexities = 2.5;
static const double max_list_perplexities = 3.5;
static const float initial_precision = 10;
/* Reached only among identical points, whose entropy no precision can change. */
static const double min_precision = 1e-2;
static const double max_precision = 1e7;

/* In rising order of the work that an update must do. */
enum state {
    EMPTY,
    CURRENT,
    STALE_PROBABILITIES, /* its list is right */
    STALE_NEIGHBOURS,    /* its list must be made from scratch */
    NEW,                 /* the same, and the others' lists do not have it yet */
};

/* The list is always exactly the point's n nearest. It shrinks as neighbours leave, grows as nearer
 * ones come, and is made afresh when it has become too short. */
struct neighbour_list {
    enum state state;
    size_t n, n_used;
    uint16_t *slots;
    float *distances; /* squared */
    float precision;  /* p(j|i) is proportional to 2^(-precision * squared distance) */
};

struct affinity {
    size_t n_slots, dimensions, n_points;
    size_t max_neighbours, min_neighbours;
    double perplexity;
    struct neighbour_list *points;
    bool *removed; /* since the last update */
    float *vectors, *squared_norms;
};

struct affinity *affinity_create(size_t n_slots, size_t dimensions, double perplexity)
{
    assert(n_slots <= UINT16_MAX && max_list_perplexities * perplexity <= MAX_NEIGHBOURS);
    struct affinity *self = NEW(struct affinity);
    *self = (struct affinity){
        .n_slots = n_slots,
        .dimensions = dimensions,
        .max_neighbours = (size_t)(max_list_perplexities * perplexity),
        .min_neighbours = (size_t)(min_list_perplexities * perplexity),
        .perplexity = perplexity,
        .points = NEW_ARRAY(struct neighbour_list, n_slots),
        .removed = NEW_ARRAY(bool, n_slots),
        .vectors = NEW_ARRAY(float, n_slots *dimensions),
        .squared_norms = NEW_ARRAY(float, n_slots),
    };
    uint16_t *slots = NEW_ARRAY(uint16_t, n_slots * self->max_neighbours);
    float *values = NEW_ARRAY(float, n_slots * self->max_neighbours);
    for (size_t slot = 0; slot < n_slots; slot++) {
        self->points[slot].slots = slots + slot * self->max_neighbours;
        self->points[slot].distances = values + slot * self->max_neighbours;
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
    free(affinity->squared_norms);

    free(affinity);
}

void affinity_remove(struct affinity *affinity, size_t slot)
{
    assert(slot < affinity->n_slots && affinity->points[slot].state != EMPTY);
    affinity->points[slot].state = EMPTY;
    affinity->removed[slot] = true;
    affinity->n_points--;
}

void affinity_put(struct affinity *affinity, size_t slot, const float *vector)
{
    assert(slot < affinity->n_slots && affinity->points[slot].state == EMPTY);
    memcpy(affinity->vectors + slot * affinity->dimensions, vector,
           affinity->dimensions * sizeof *vector);
    affinity->squared_norms[slot] = vector_dot(vector, vector, affinity->dimensions);
    affinity->points[slot].state = NEW;
    affinity->points[slot].precision = initial_precision;
    affinity->n_points++;
}

static void drop_removed_neighbours(struct affinity *self, struct neighbour_list *point)
{
    size_t n_kept = 0;
    while (n_kept < point->n && !self->removed[point->slots[n_kept]])
        n_kept++;
    if (n_kept < point->n)
        point->state = STALE_PROBABILITIES;
    for (size_t i = n_kept; i < point->n; i++) {
        point->slots[n_kept] = point->slots[i];
        point->distances[n_kept] = point->distances[i];
        n_kept += !self->removed[point->slots[i]];
    }
    point->n = n_kept;
    if (point->n < self->min_neighbours)
        point->state = STALE_NEIGHBOURS;
}

/* The caller has checked that it belongs in the list. */
static void insert_neighbour(const struct affinity *self, struct neighbour_list *point, size_t slot,
                             float distance)
{
    size_t place = point->n < self->max_neighbours ? point->n++ : point->n - 1;
    for (; place && point->distances[place - 1] > distance; place--) {
        point->distances[place] = point->distances[place - 1];
        point->slots[place] = point->slots[place - 1];
    }
    point->distances[place] = distance;
    point->slots[place] = (uint16_t)slot;
}

/* Makes one point's list from its inner products with all points. A new point is also inserted in
 * the lists of those that it is near. */
static void list_neighbours(struct affinity *self, size_t slot, const float *products)
{
    struct neighbour_list *point = &self->points[slot];
    point->n = 0;
    for (size_t other = 0; other < self->n_slots; other++) {
        struct neighbour_list *neighbour = &self->points[other];
        if (other == slot || neighbour->state == EMPTY)
            continue;
        float distance =
            larger(0, self->squared_norms[slot] + self->squared_norms[other] - 2 * products[other]);
        if (point->n < self->max_neighbours || distance < point->distances[point->n - 1])
            insert_neighbour(self, point, other, distance);
        if (point->state == NEW && neighbour->state <= STALE_PROBABILITIES &&
            distance < neighbour->distances[neighbour->n - 1]) {
            insert_neighbour(self, neighbour, slot, distance);
            neighbour->state = STALE_PROBABILITIES;
        }
    }
}

static void list_batch(struct affinity *self, const size_t *slots, size_t count)
{
    int dimensions = (int)self->dimensions;
    float *vectors = NEW_ARRAY(float, count * self->dimensions);
    float *products = NEW_ARRAY(float, count * self->n_slots);
    for (size_t i = 0; i < count; i++)
        memcpy(vectors + i * self->dimensions, self->vectors + slots[i] * self->dimensions,
               self->dimensions * sizeof(float));
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, (int)self->n_slots, dimensions,
                1, vectors, dimensions, self->vectors, dimensions, 0, products, (int)self->n_slots);
    for (size_t i = 0; i < count; i++)
        list_neighbours(self, slots[i], products + i * self->n_slots);
    free(products);
    free(vectors);
}

/* Writes the probabilities at the point's precision. Returns their entropy in bits, and in *slope
 * how fast that falls with the logarithm of the precision. */
VECTORISED static float find_probabilities(const struct neighbour_list *point, float *probabilities,
                                           float *slope)
{
    float total = 0, mean = 0, square = 0;
    float nearest = point->distances[0];
#pragma omp simd reduction(+ : total, mean, square)
    for (size_t i = 0; i < point->n; i++) {
        float bits = 60 - positive_part(60 - point->precision * (point->distances[i] - nearest));
        float weight = 1 / quick_exp2(bits);
        probabilities[i] = weight;
        total += weight;
        mean += weight * bits;
        square += weight * bits * bits;
    }
    for (size_t i = 0; i < point->n; i++)
        probabilities[i] *= 1 / total;
    mean /= total;
    *slope = (float)M_LN2 * (square / total - mean * mean);
    return log2f(total) + mean;
}

/* Newton's method on the logarithm of the precision, from its last value. With few points the
 * perplexity is lowered to a third of them, or all would be equally near. */
static void fit_perplexity(const struct affinity *self, struct neighbour_list *point)
{
    float wanted = log2f((float)clamp((double)(self->n_points - 1) / 3, 1, self->perplexity));
    float probabilities[MAX_NEIGHBOURS];
    for (int step = 0; point->n && step < MAX_NEWTON_STEPS; step++) {
        float slope;
        float excess = find_probabilities(point, probabilities, &slope) - wanted;
        if (fabsf(excess) < entropy_tolerance_bits)
            break;
        point->precision =
            (float)clamp(point->precision * exp(clamp(excess / larger(slope, 1e-6F), -1, 1)),
                         min_precision, max_precision);
    }
    point->n_used = point->n;
    for (float tail = 0;
         point->n_used > 1 && (tail += probabilities[point->n_used - 1]) < neglected_probability;)
        point->n_used--;
}

void affinity_update(struct affinity *affinity)
{
    struct neighbour_list *points = affinity->points;
    for (size_t slot = 0; slot < affinity->n_slots; slot++)
        if (points[slot].state == CURRENT)
            drop_removed_neighbours(affinity, &points[slot]);
    memset(affinity->removed, 0, affinity->n_slots * sizeof *affinity->removed);

    size_t batch[BATCH];
    size_t count = 0;
    for (size_t slot = 0; slot < affinity->n_slots; slot++) {
        if (points[slot].state >= STALE_NEIGHBOURS)
            batch[count++] = slot;
        if (count == BATCH || (count && slot + 1 == affinity->n_slots)) {
            list_batch(affinity, batch, count);
            count = 0;
        }
    }
    for (size_t slot = 0; slot < affinity->n_slots; slot++)
        if (points[slot].state >= STALE_PROBABILITIES) {
            fit_perplexity(affinity, &points[slot]);
            points[slot].state = CURRENT;
        }
}

const float *affinity_vector(const struct affinity *affinity, size_t slot)
{
    return affinity->vectors + slot * affinity->dimensions;
}

struct neighbours affinity_of(const struct affinity *affinity, size_t slot)
{
    const struct neighbour_list *point = &affinity->points[slot];
    return (struct neighbours){.n = point->n_used, .slots = point->slots};
}

void affinity_probabilities(const struct affinity *affinity, size_t slot,
                            float probabilities[MAX_NEIGHBOURS])
{
    if (affinity->points[slot].n)
        find_probabilities(&affinity->points[slot], probabilities, &(float){0});
}
