/* The samples that a sound output plays: a file's, noise, or a pulse. */
#pragma once
#include "config/triggers.h"

struct stimulus;

/* Reads a file whole. Returns NULL if that fails, or if the file is unfit to play. */
struct stimulus *stimulus_create(const struct output_config *config, struct error *error);
/* It accepts NULL. */
void stimulus_destroy(struct stimulus *stimulus);

uint32_t stimulus_rate_hz(const struct stimulus *stimulus);
size_t stimulus_n_frames(const struct stimulus *stimulus);

/* Tells whether two that were made from the same settings are the same, as a file may change. */
bool stimuli_equal(const struct stimulus *a, const struct stimulus *b);

/* Returns a sample from -1 to 1. Noise never repeats. This is real-time safe, and only one thread
 * at a time may call it. */
float stimulus_sample(struct stimulus *stimulus, size_t frame);
