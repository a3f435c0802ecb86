/* Simulated cages side by side, four to a shelf, whose microphones hear each other's mice. Each has
 * its own gain, room noise and echo. One cage alone is simulator.h as it is. */
#pragma once
#include "core/sim/simulator.h"

struct rack_simulator;

/* Of the cage on this channel, counted from 1. */
typedef void rack_call_fn(void *user, int channel, const struct true_call *call);

/* on_call may be NULL. */
struct rack_simulator *rack_simulator_create(const struct simulation *simulation, uint32_t rate_hz,
                                             rack_call_fn *on_call, void *user);
/* Accepts NULL. */
void rack_simulator_destroy(struct rack_simulator *rack);
/* Interleaved, with a channel for each cage. */
void rack_simulator_render(struct rack_simulator *rack, float *frames, size_t n_frames);
