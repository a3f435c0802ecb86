/* A simulated mouse cage whose true calls are known. The same seed gives the same audio, however it
 * is cut into blocks. */
#pragma once
#include "core/sim/interference.h"
#include "core/sim/shapes.h"

#include <stdint.h>

struct simulator;

struct simulation {
    uint64_t seed;
    double vocal_share;    /* of the time spent in calls, up to 0.4; 0 is an idle cage */
    bool starts_at_rest;   /* Otherwise it starts with a bout. */
    double variation;      /* see shape_vary */
    double drift_hz_per_h; /* of every shape's pitch */
    double split_s;        /* "flat" splits in two over this time; 0 for never */
    double newcomer_s;     /* "wave" is first heard after this time, as 2% of calls; 0: as usual */
    bool equipment;        /* tones and gain steps */
    double echo_ms;        /* in which the echo of a call falls by 60 dB; 0 for none */
    int interference;      /* an enum interference_kind */
    int cages;             /* of a rack; see rack_simulator.h */
    double neighbour_db;   /* by which the next cage hears a call more faintly */
};

struct true_call {
    uint64_t onset_frame, offset_frame;
    size_t shape; /* N_SHAPES for the second child of a split */
    bool harmonic;
};

/* Called when the call's last frame has been rendered. */
typedef void true_call_fn(void *user, const struct true_call *call);

/* on_call may be NULL. */
struct simulator *simulator_create(const struct simulation *simulation, uint32_t rate_hz,
                                   true_call_fn *on_call, void *user);
void simulator_destroy(struct simulator *simulator);
void simulator_render(struct simulator *simulator, float *samples, size_t n_frames);

/* The same in two steps, between which other sounds can be added. */
void simulator_render_calls(struct simulator *simulator, float *samples, size_t n_frames);
void simulator_add_room(struct simulator *simulator, float *samples, size_t n_frames);

const char *true_call_name(const struct true_call *call);

/* Returns the vocal_share at which it makes about so many calls. */
double simulator_vocal_share(double calls_per_day);
