#include "core/map/repulsion.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdbool.h>
#include <stdlib.h>

enum {
    LEAF_POINTS = 16, /* two AVX2 registers */
};

/* The children of node i are 2i + 1 and 2i + 2. */
struct kd_node {
    size_t first, end; /* in `order` */
    place low, high, centre;
};

struct repulsion {
    float theta;
    size_t n;
    uint32_t *order;
    place *sorted;
    struct kd_node *nodes;
    place *sources; /* with the mass on the fourth axis */
    size_t n_sources;
};

struct repulsion *repulsion_create(size_t max_points, float theta)
{
    struct repulsion *self = NEW(struct repulsion);
    self->theta = theta;
    self->order = NEW_ARRAY(uint32_t, max_points);
    self->sorted = NEW_ARRAY(place, max_points);
    self->nodes = NEW_ARRAY(struct kd_node, 4 * (max_points / LEAF_POINTS + 1));
    self->sources = NEW_ARRAY(place, max_points);
    return self;
}

void repulsion_destroy(struct repulsion *repulsion)
{
    if (!repulsion)
        return;
    free(repulsion->order);
    free(repulsion->sorted);
    free(repulsion->nodes);
    free(repulsion->sources);
    free(repulsion);
}

static bool is_leaf(const struct kd_node *node)
{
    return node->end - node->first <= LEAF_POINTS;
}

static place place_min(place a, place b)
{
    return (place){smaller(a[0], b[0]), smaller(a[1], b[1]), smaller(a[2], b[2]),
                   smaller(a[3], b[3])};
}

static place place_max(place a, place b)
{
    return (place){larger(a[0], b[0]), larger(a[1], b[1]), larger(a[2], b[2]), larger(a[3], b[3])};
}

static void fit_bounding_box(struct kd_node *node, const uint32_t *order, const place *places)
{
    node->low = node->high = places[order[node->first]];
    node->centre = (place){0};
    for (size_t i = node->first; i < node->end; i++) {
        node->low = place_min(node->low, places[order[i]]);
        node->high = place_max(node->high, places[order[i]]);
        node->centre += places[order[i]];
    }
    node->centre /= (float)(node->end - node->first);
}

/* Hoare's selection: afterwards none before `middle` lies further along the axis than any after. */
static void quickselect(uint32_t *order, long first, long last, long middle, const place *places,
                        int axis)
{
    while (first < last) {
        float pivot = places[order[middle]][axis];
        long up = first;
        long down = last;
        while (up <= down) {
            while (places[order[up]][axis] < pivot)
                up++;
            while (places[order[down]][axis] > pivot)
                down--;
            if (up <= down) {
                uint32_t swapped = order[up];
                order[up++] = order[down];
                order[down--] = swapped;
            }
        }
        if (down < middle)
            first = up;
        if (middle < up)
            last = down;
    }
}

static void build_tree(struct repulsion *self, size_t index, size_t first, size_t end,
                       const place *places)
{
    struct kd_node *node = &self->nodes[index];
    *node = (struct kd_node){.first = first, .end = end};
    if (is_leaf(node))
        return;
    fit_bounding_box(node, self->order, places);
    place size = node->high - node->low;
    int axis = size[1] > size[0];
    axis = size[2] > size[axis] ? 2 : axis;
    /* On a multiple of the leaf's size, so that the registers are full. */
    size_t n_leaves = (end - first + LEAF_POINTS - 1) / LEAF_POINTS;
    size_t middle = first + n_leaves / 2 * LEAF_POINTS;
    quickselect(self->order, (long)first, (long)end - 1, (long)middle, places, axis);
    build_tree(self, 2 * index + 1, first, middle, places);
    build_tree(self, 2 * index + 2, middle, end, places);
}

void repulsion_sort(struct repulsion *repulsion, const place *places, size_t n)
{
    repulsion->n = n;
    for (size_t i = 0; i < n; i++)
        repulsion->order[i] = (uint32_t)i;
    build_tree(repulsion, 0, 0, n, places);
}

/* Updates boxes and centres of mass for points that have moved, without sorting them again. */
static void refit_tree(struct repulsion *self, size_t index, const place *places)
{
    struct kd_node *node = &self->nodes[index];
    if (is_leaf(node)) {
        fit_bounding_box(node, self->order, places);
        return;
    }
    refit_tree(self, 2 * index + 1, places);
    refit_tree(self, 2 * index + 2, places);
    const struct kd_node *left = &self->nodes[2 * index + 1];
    const struct kd_node *right = left + 1;
    float share = (float)(left->end - left->first) / (float)(node->end - node->first);
    node->low = place_min(left->low, right->low);
    node->high = place_max(left->high, right->high);
    node->centre = share * left->centre + (1 - share) * right->centre;
}

static void list_sources(struct repulsion *self, size_t index, const struct kd_node *leaf)
{
    const struct kd_node *node = &self->nodes[index];
    place outside = node->centre - place_min(place_max(node->centre, leaf->low), leaf->high);
    float radius_squared = place_squared(node->high - node->low) / 4;
    if (radius_squared < self->theta * self->theta * place_squared(outside)) {
        self->sources[self->n_sources] = node->centre;
        self->sources[self->n_sources++][3] = (float)(node->end - node->first);
    } else if (is_leaf(node)) {
        memcpy(self->sources + self->n_sources, self->sorted + node->first,
               (node->end - node->first) * sizeof(place));
        self->n_sources += node->end - node->first;
    } else {
        list_sources(self, 2 * index + 1, leaf);
        list_sources(self, 2 * index + 2, leaf);
    }
}

VECTORISED static double leaf_forces(const struct repulsion *self, const struct kd_node *leaf,
                                     place *forces)
{
    size_t n = leaf->end - leaf->first;
    float at[3][LEAF_POINTS] = {0};
    for (size_t i = 0; i < n; i++)
        for (int axis = 0; axis < 3; axis++)
            at[axis][i] = self->sorted[leaf->first + i][axis];

    float force[3][LEAF_POINTS] = {0};
    float total[LEAF_POINTS] = {0};
    for (const place *source = self->sources; source < self->sources + self->n_sources; source++) {
        const float *from = (const float *)source;
#pragma omp simd
        for (size_t i = 0; i < LEAF_POINTS; i++) {
            float x = at[0][i] - from[0];
            float y = at[1][i] - from[1];
            float z = at[2][i] - from[2];
            float kernel = 1 / (1 + x * x + y * y + z * z);
            float weight = from[3] * kernel;
            total[i] += weight;
            weight *= kernel;
            force[0][i] += weight * x;
            force[1][i] += weight * y;
            force[2][i] += weight * z;
        }
    }

    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        forces[self->order[leaf->first + i]] = (place){force[0][i], force[1][i], force[2][i]};
        sum += total[i] - 1; /* less the point's kernel with itself */
    }
    return sum;
}

static double branch_forces(struct repulsion *self, size_t index, place *forces)
{
    const struct kd_node *node = &self->nodes[index];
    if (!is_leaf(node))
        return branch_forces(self, 2 * index + 1, forces) +
               branch_forces(self, 2 * index + 2, forces);
    self->n_sources = 0;
    list_sources(self, 0, node);
    return leaf_forces(self, node, forces);
}

double repulsion_push(struct repulsion *repulsion, const place *places, place *forces)
{
    for (size_t i = 0; i < repulsion->n; i++) {
        repulsion->sorted[i] = places[repulsion->order[i]];
        repulsion->sorted[i][3] = 1;
    }
    refit_tree(repulsion, 0, places);
    return branch_forces(repulsion, 0, forces);
}
