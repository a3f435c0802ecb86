/* Seeded pseudo-random numbers (SplitMix64), the same on every machine. */
#pragma once
#include <math.h>
#include <stddef.h>
#include <stdint.h>

struct random {
    uint64_t state; /* any seed */
};

static inline uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* From low up to, but not including, high. */
static inline double random_between(struct random *random, double low, double high)
{
    return low + (high - low) * (double)(random_bits(random) >> 11) * 0x1p-53;
}

static inline size_t random_index(struct random *random, size_t count)
{
    return (size_t)random_between(random, 0, (double)count);
}

static inline double random_exponential(struct random *random, double mean)
{
    return -mean * log(1 - random_between(random, 0, 1));
}

static inline double random_normal(struct random *random)
{
    double radius = sqrt(random_exponential(random, 2));
    return radius * cos(random_between(random, 0, 2 * M_PI));
}
