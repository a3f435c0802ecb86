/* Measures whether a sound at this microphone is the copy of a neighbour's. */
#pragma once
#include "core/listen/recent_sound.h"

enum {
    MAX_CALL_POINTS = 32,
};

/* Points that are spread over a call's contour, to be compared with each neighbour in turn. */
struct call_points {
    struct call_point {
        double time_s;
        float hz, tolerance_hz, level_db, snr_db;
    } items[MAX_CALL_POINTS];
    size_t n;
    double point_ms; /* Each point stands for this much of the call. */
};

void call_points_choose(struct call_points *points, const struct recent_sound *sound,
                        const struct squeak_call *call, struct span span);

/* Looks for the contour among the peaks of `coupling->from`, where each point votes on the lag (a
 * Hough transform). Of lags that fit equally, it takes the nearest to that of the coupling. If much
 * of the contour is there, it writes the coupling of this sound and returns true. That is only a
 * likeness, which two animals can bring about. */
bool copy_match(const struct call_points *points, struct coupling *coupling);

struct arrival {
    size_t n_heard;  /* The neighbour's peaks that should be audible here, and are. */
    bool is_missing; /* Too many such peaks are not. */
};

/* Checks whether the neighbour's sound in and around the span has arrived as the coupling predicts.
 * It passes over a peak that is more than `even_db` louder here, since that is this cage's own. */
struct arrival copy_arrival(const struct recent_sound *sound, const struct coupling *coupling,
                            struct span span, float even_db);

/* Returns how strongly the sound shows that the neighbour is heard here, where 1 is proof. */
float copy_evidence(const struct recent_sound *sound, const struct coupling *coupling,
                    struct span span, bool has_steady_lag);
