/* Tells whether a call is the copy of a neighbour's sound, with no knowledge of how the two are
 * coupled. Its contour votes on the lag (a Hough transform). The neighbour's other recent sound
 * must then have been heard here too, which two animals that happen to call alike do not bring
 * about. */
#pragma once
#include "core/rack/hearing.h"

/* `known` is how they were coupled so far, or NULL. Writes how they are coupled in this call. */
bool copy_match(const struct hearing *hearing, const struct call *call, struct span span,
                const struct microphone *neighbour, const struct coupling *known,
                struct coupling *found);
