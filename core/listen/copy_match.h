/* Tells whether a call is the copy of a neighbour's sound, with no knowledge of how the two are
 * coupled. Its contour votes on the lag (a Hough transform). The neighbour's other recent sound
 * must then have been heard here too, which two animals that happen to call alike do not bring
 * about. */
#pragma once
#include "core/listen/hearing.h"

enum {
    MAX_CALL_POINTS = 32,
};

/* What is compared of a call, with each neighbour in turn: points that are spread over it. */
struct call_points {
    struct call_point {
        double time_s;
        float hz, tolerance_hz, level_db, snr_db;
    } items[MAX_CALL_POINTS];
    size_t n;
    double point_ms; /* how long a part of the call each stands for */
};

void call_points_choose(struct call_points *points, const struct hearing *hearing,
                        const struct squeak_call *call, struct span span);

/* `known` is how they were coupled so far, or NULL. Writes how they are coupled in this call. */
bool copy_match(const struct hearing *hearing, const struct call_points *points, struct span span,
                const struct microphone *neighbour, const struct coupling *known,
                struct coupling *found);
