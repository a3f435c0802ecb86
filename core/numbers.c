#include "core/numbers.h"

#include "core/memory.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MAX_RANKED_VALUES = 64,
    RUN_VALUES = 32,
};

VECTORISED float vector_sum(const float *values, size_t count)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

VECTORISED float vector_dot(const float *a, const float *b, size_t count)
{
    /* Several vectors of sums, so that an addition need not wait for the one before. */
    float sums[RUN_VALUES] = {0};
    size_t n_in_runs = count < 4 * (size_t)RUN_VALUES ? 0 : count / RUN_VALUES * RUN_VALUES;
    for (size_t first = 0; first < n_in_runs; first += RUN_VALUES)
#pragma omp simd
        for (size_t i = 0; i < RUN_VALUES; i++)
            sums[i] += a[first + i] * b[first + i];
    float sum = n_in_runs ? vector_sum(sums, RUN_VALUES) : 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = n_in_runs; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

VECTORISED size_t vector_next_above(const float *values, size_t first, size_t count, float min)
{
    for (int n_above = 0; first + RUN_VALUES <= count; first += RUN_VALUES) {
#pragma omp simd reduction(+ : n_above)
        for (size_t i = 0; i < RUN_VALUES; i++)
            n_above += values[first + i] > min;
        if (n_above)
            break;
    }
    while (first < count && values[first] <= min)
        first++;
    return first;
}

VECTORISED size_t vector_peak(const float *values, size_t count)
{
    assert(count > 0);
    /* Positive floats order like their bits, and integer reductions vectorise. */
    int32_t top = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        top = bits > top ? bits : top;
    }
    int32_t first = (int32_t)count - 1;
    for (int32_t i = 0; i < (int32_t)count; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        int32_t place = i | (bits == top ? 0 : INT32_MAX);
        first = place < first ? place : first;
    }
    return (size_t)first;
}

VECTORISED float vector_largest_size(const float *values, size_t count)
{
    /* Magnitudes order like their bits, and an integer maximum vectorises. */
    int32_t top = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        bits &= INT32_MAX;
        top = bits > top ? bits : top;
    }
    float largest;
    memcpy(&largest, &top, sizeof largest);
    return largest;
}

VECTORISED float vector_normalise(float *values, size_t count)
{
    float length = sqrtf(vector_dot(values, values, count));
    float scale = length > 0 ? 1 / length : 0;
    for (size_t i = 0; i < count; i++)
        values[i] *= scale;
    return length;
}

/* The bits of a float, changed so that they order as it does. */
static uint32_t ordered_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (bits >> 31 ? UINT32_MAX : 1U << 31);
}

/* A radix sort, a byte at a time. */
static void sort_by_bytes(float *values, size_t count)
{
    size_t starts[sizeof(float)][UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < sizeof(float); byte++)
            starts[byte][(ordered_bits(values[i]) >> 8 * byte & UINT8_MAX) + 1]++;
    float *spare = NEW_ARRAY(float, count);
    for (size_t byte = 0; byte < sizeof(float); byte++) {
        const float *from = byte % 2 ? spare : values;
        float *to = byte % 2 ? values : spare;
        for (size_t digit = 1; digit <= UINT8_MAX; digit++)
            starts[byte][digit] += starts[byte][digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[byte][ordered_bits(from[i]) >> 8 * byte & UINT8_MAX]++] = from[i];
    }
    free(spare);
}

/* Counting what lies below each value has no branch to mispredict, which suits few values. */
VECTORISED static void sort_by_rank(float *values, size_t count)
{
    int32_t n_padded = ((int32_t)count + 15) / 16 * 16; /* to whole vectors */
    float own[MAX_RANKED_VALUES];
    int32_t ranks[MAX_RANKED_VALUES];
    for (int32_t i = 0; i < n_padded; i++) {
        own[i] = values[size_min((size_t)i, count - 1)];
        ranks[i] = 0;
    }
    for (int32_t other = 0; other < (int32_t)count; other++)
#pragma omp simd
        for (int32_t i = 0; i < n_padded; i++)
            ranks[i] += (own[other] < own[i]) | ((own[other] == own[i]) & (other < i));
    for (size_t i = 0; i < count; i++)
        values[ranks[i]] = own[i];
}

void vector_sort(float *values, size_t count)
{
    if (count && count <= MAX_RANKED_VALUES)
        sort_by_rank(values, count);
    else if (count)
        sort_by_bytes(values, count);
}

static int by_key_and_index(const void *a, const void *b, void *user)
{
    const double *keys = user;
    size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return keys[left] != keys[right] ? compare_numbers(keys[left], keys[right])
                                     : compare_numbers((double)left, (double)right);
}

size_t *sorted_order(const double *keys, size_t count)
{
    size_t *order = NEW_ARRAY(size_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_key_and_index, (void *)keys);
    return order;
}

float vector_quantile(float *values, size_t count, double share)
{
    vector_sort(values, count);
    return sorted_quantile(values, count, share);
}

float sorted_quantile(const float *values, size_t count, double share)
{
    assert(count > 0 && share >= 0 && share <= 1);
    double place = share * (double)(count - 1);
    size_t below = (size_t)place;
    size_t above = size_min(below + 1, count - 1);
    return values[below] + (float)(place - (double)below) * (values[above] - values[below]);
}

VECTORISED bool samples_are_sane(const float *samples, size_t count)
{
    int are_sane = 1;
#pragma omp simd reduction(& : are_sane)
    for (size_t i = 0; i < count; i++)
        are_sane &= is_sane_sample(samples[i]);
    return are_sane;
}
