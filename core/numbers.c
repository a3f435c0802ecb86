#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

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
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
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

float vector_normalise(float *values, size_t count)
{
    float length = sqrtf(vector_dot(values, values, count));
    float scale = length > 0 ? 1 / length : 0;
    for (size_t i = 0; i < count; i++)
        values[i] *= scale;
    return length;
}

static int ascending(const void *a, const void *b)
{
    float left = *(const float *)a;
    float right = *(const float *)b;
    return (left > right) - (left < right);
}

void vector_sort(float *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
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
