/* The echo of a hard-walled box, as velvet noise: sparse reflections of random sign that die away.
 */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct echo;

/* It falls by 60 dB in decay_ms. The seed sets how loud it is: from 0 to 10 dB below the direct
 * sound. */
struct echo *echo_create(double decay_ms, uint32_t rate_hz, uint64_t seed);
/* Accepts NULL. */
void echo_destroy(struct echo *echo);

/* Adds their echo to consecutive blocks. */
void echo_apply(struct echo *echo, float *block, size_t n_frames);
