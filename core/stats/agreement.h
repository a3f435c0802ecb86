/* How well two labellings of the same calls agree. Labels are small numbers, from 0. */
#pragma once
#include <stddef.h>

/* The V-measure (Rosenberg and Hirschberg, 2007): 1 when the two partition the calls alike, 0 when
 * they are independent. */
double v_measure(const int *first, const int *second, size_t n);
