/* Makes an example that has never been seen before, each time it is asked.
 *
 * A network that is trained on the recordings as they are learns their rigs, and fails on others.
 * So a scene is real song at another speed, or real or simulated syllables in a new order with gaps
 * from 3 ms, or noise alone. It then gets cage noises, an echo, hiss and a microphone's colour. */
#pragma once
#include "core/detect/example.h"
#include "tests/network/sources.h"

struct scenes;

/* It borrows the sources, of which one at least must have calls, and one pauses. With
 * `favours_echo`, most simulated song has a strong echo. */
struct scenes *scenes_create(const struct source *sources, size_t n_sources, uint64_t seed,
                             bool favours_echo);
void scenes_destroy(struct scenes *scenes);

void scenes_draw(void *scenes, struct example *example);
