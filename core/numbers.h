/* Small numerical helpers, written so that loops over them vectorise. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Compiles a function for each width of vector, and picks the widest that the processor has at load
 * time. ThreadSanitizer cannot start a program that chooses code that early. Nor does it check
 * these loops over rows, but only their callers, or it could not keep up with a few cages. */
#if defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((no_sanitize_thread))
#elif defined(__x86_64__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define VECTORISED
#endif

/* Marks a loop that stands in for one of OpenBLAS. The sanitizers do not check that library either,
 * and would make such a loop too slow for live sound. */
#define UNSANITIZED __attribute__((no_sanitize("address", "undefined")))

/* Four values at any address, which every processor handles at once. */
typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));

#define DB_PER_DOUBLING 3.0103F /* of power */
/* Full scale is 1. A float sample that lies beyond it was evidently not cut off there. */
static inline bool is_at_full_scale(float sample)
{
    return (fabsf(sample) >= 0.999F) & (fabsf(sample) <= 1);
}

/* A sample is sane if it is a number, and so small that no sum of powers overflows. */
static inline bool is_sane_sample(float sample)
{
    return fabsf(sample) < 1e5F;
}

bool samples_are_sane(const float *samples, size_t count);

/* Unlike fmaxf and fminf these ignore NaN rules, and so become one instruction. */
static inline float larger(float a, float b)
{
    return a > b ? a : b;
}

static inline float smaller(float a, float b)
{
    return a < b ? a : b;
}

/* max(value, 0) without a comparison. GCC turns a comparison with a constant into a branch when
 * more arithmetic follows, and that loop then does not vectorise. */
static inline float positive_part(float value)
{
    return (value + fabsf(value)) / 2;
}

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t round_up(size_t size, size_t step)
{
    return (size + step - 1) / step * step;
}

/* a - b, stopping at zero. */
static inline size_t size_less(size_t a, size_t b)
{
    return a > b ? a - b : 0;
}

static inline double clamp(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}

/* -1, 0 or 1, as qsort wants it. Whole numbers are exact up to 2^53. */
static inline int compare_numbers(double a, double b)
{
    return (a > b) - (a < b);
}

/* log2 of a positive number within 0.005 (0.015 dB). */
static inline float quick_log2(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    float exponent = (float)((bits >> 23) - 127);
    bits = (bits & 0x7fffff) | 0x3f800000;
    float mantissa;
    memcpy(&mantissa, &bits, sizeof mantissa);
    return exponent + (-0.34484843F * mantissa + 2.02466578F) * mantissa - 1.67487759F;
}

/* 2 to a power from 0 to 126, within 0.35%. */
static inline float quick_exp2(float power)
{
    int32_t whole = (int32_t)power;
    float part = power - (float)whole;
    int32_t bits = (whole + 127) << 23;
    float scale;
    memcpy(&scale, &bits, sizeof scale);
    return scale * (1 + part * (0.6565F + 0.3435F * part));
}

/* A moving mean gives its newest value `weight` at each step. This returns the weight that spans
 * the same time if the mean takes one value for every `n_steps`. */
static inline float weight_over_steps(float weight, size_t n_steps)
{
    return (float)(1 - pow(1 - (double)weight, (double)n_steps));
}

static inline double power_to_db(double power)
{
    return 10 * log10(power > 1e-20 ? power : 1e-20);
}

static inline double db_to_power(double db)
{
    return pow(10, db / 10);
}

float vector_sum(const float *values, size_t count);
float vector_dot(const float *a, const float *b, size_t count);
/* Index of the first value from `first` on that is above `min`; `count` if there is none. */
size_t vector_next_above(const float *values, size_t first, size_t count, float min);
/* Index of the first largest of `count` > 0 values, none of them negative. */
size_t vector_peak(const float *values, size_t count);
/* The largest absolute value. */
float vector_largest_size(const float *values, size_t count);
/* Scales to unit length and returns the length it had. Zeros stay zeros. */
float vector_normalise(float *values, size_t count);
void vector_sort(float *values, size_t count);
/* The keys' indices, from the lowest key up. Equal keys keep their order. The caller frees them. */
size_t *sorted_order(const double *keys, size_t count);
/* The value below which `share` of `count` > 0 values lie, interpolated. sorted_quantile needs them
 * sorted, and vector_quantile sorts them in place. */
float sorted_quantile(const float *values, size_t count, double share);
float vector_quantile(float *values, size_t count, double share);
