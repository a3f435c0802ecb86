/* Looks for a call's contour in a neighbour's log, to find the delay at which it may be a copy. */
#pragma once
#include "core/listen/recent_sound.h"

enum {
    MAX_CALL_POINTS = 32,
};

/* Points that are spread over a call's contour, to be compared with each neighbour in turn. */
struct call_points {
    struct call_point {
        uint64_t column;
        double time_s;
        float hz, tolerance_hz, level_db, snr_db;
    } items[MAX_CALL_POINTS];
    size_t n;
    double point_ms; /* Each point stands for this much of the call. */
};

void call_points_choose(struct call_points *points, const struct recent_sound *sound,
                        const struct squeak_call *call, struct span span);

/* Adds a point for a peak of the microphone's own log. */
void call_points_add_peak(struct call_points *points, const struct recent_sound *sound,
                          uint64_t column, struct peak peak);

/* Looks for the contour among the peaks of `coupling->from`, where each point votes on the lag (a
 * Hough transform). Of lags that fit equally, it takes the nearest to that of the coupling. It
 * returns whether much of the contour is there, and has then written the coupling of this sound. A
 * match is only a likeness, which two animals can bring about. */
bool copy_match(const struct call_points *points, struct coupling *coupling);
