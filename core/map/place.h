/* Positions in a t-SNE map. */
#pragma once

/* A position, or a force on one, in one vector register. The third axis stays 0 in a 2-D map, and
 * the fourth always does. */
typedef float place __attribute__((vector_size(16)));

static inline float place_squared(place p)
{
    place squares = p * p;
    return squares[0] + squares[1] + squares[2];
}
