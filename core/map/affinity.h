/* The input affinities of t-SNE (van der Maaten and Hinton, 2008) for points that come and go: each
 * point's nearest neighbours and its conditional probabilities p(j|i). An update recomputes only
 * the points whose neighbours changed. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Points live in numbered slots. Slots 0 to n_slots - 1 are all that may be in use. */
struct affinity;

struct neighbours {
    size_t n;
    const uint16_t *slots; /* nearest first */
};

struct affinity *affinity_create(size_t n_slots, size_t dimensions, double perplexity);
void affinity_destroy(struct affinity *affinity);

/* Changes take effect at the next update. A slot may be removed and put again before it. */
void affinity_remove(struct affinity *affinity, size_t slot);
void affinity_put(struct affinity *affinity, size_t slot, const float *vector);
void affinity_update(struct affinity *affinity);

const float *affinity_vector(const struct affinity *affinity, size_t slot);

/* Leaves out a far tail whose probabilities are too small to matter. */
struct neighbours affinity_of(const struct affinity *affinity, size_t slot);

enum {
    MAX_NEIGHBOURS = 350,
};
/* p(j|i) of each of those neighbours. They are worked out anew, which spares a quarter of the
 * memory. */
void affinity_probabilities(const struct affinity *affinity, size_t slot,
                            float probabilities[MAX_NEIGHBOURS]);
