/* How well two labellings of the same calls agree. Labels are small numbers, from 0. */
#pragma once
#include <stddef.h>

/* Rosenberg and Hirschberg's V-measure: 1 when the two divide the calls alike, 0 when one says
 * nothing of the other. */
double v_measure(const int *first, const int *second, size_t n);

/* The share of calls that agree when labels are paired one to one, largest overlap first. */
double matched_agreement(const int *first, const int *second, size_t n);
