#include "core/sim/simulator.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sim/echo.h"
#include "core/sim/room.h"

#include <stdlib.h>

enum {
    SPLITTING_SHAPE = 0,
    NEWCOMER_SHAPE = N_SHAPES - 1,
    CONTROL_FRAMES = 16, /* pitch and loudness are worked out once in so many */
};
static const double mean_call_s = 0.058;
static const double min_gap_s = 0.035;
static const double mean_gap_s = 0.07;
static const double mean_bout_calls = 12;
static const double split_shift_hz = 16000;
static const double ramp_ms = 1.5;
/* Shares of all calls. */
static const double newcomer_share = 0.02;
static const double faint_share = 0.1;
static const double harmonic_share = 0.25;

struct simulator {
    struct simulation simulation;
    uint32_t rate_hz;
    true_call_fn *on_call;
    void *user;
    struct random random;
    struct room room;
    struct echo *echo; /* may be NULL */
    struct interference interference;
    uint64_t next_frame;
    struct true_call truth;
    struct sound sound; /* of that call */
};

const char *true_call_name(const struct true_call *call)
{
    return call->shape == N_SHAPES ? "flat-split" : shape_name(call->shape);
}

double simulator_vocal_share(double calls_per_day)
{
    return calls_per_day * mean_call_s / 86400;
}

static double next_pause_s(struct simulator *self)
{
    double pause_s = min_gap_s + random_exponential(&self->random, mean_gap_s - min_gap_s);
    double rest_per_call_s = mean_call_s / self->simulation.vocal_share - mean_call_s - mean_gap_s;
    if (random_between(&self->random, 0, mean_bout_calls) < 1)
        pause_s += random_between(&self->random, 0.3, 1.7) * mean_bout_calls * rest_per_call_s;
    return pause_s;
}

static size_t choose_shape(struct simulator *self, double now_s)
{
    if (self->simulation.newcomer_s == 0)
        return random_index(&self->random, N_SHAPES);
    bool is_newcomer = random_between(&self->random, 0, 1) < newcomer_share;
    size_t usual = random_index(&self->random, N_SHAPES - 1);
    return is_newcomer && now_s >= self->simulation.newcomer_s ? NEWCOMER_SHAPE : usual;
}

static void render_call(struct simulator *self, const struct rendition *rendition)
{
    struct random *random = &self->random;
    /* A faint call is 12 to 18 dB above the hiss in its own bin, and the rest up to 45. */
    bool is_faint = random_between(random, 0, 1) < faint_share;
    double level_db = is_faint ? random_between(random, -7, -1) : random_between(random, 0, 26);
    double amplitude = ROOM_HISS_RMS * pow(10, level_db / 20);
    double overtone = self->truth.harmonic ? random_between(random, 0.15, 0.5) : 0;
    double swell_phase = random_between(random, 0, 2 * M_PI);

    size_t n_frames = self->sound.n_frames;
    double ramp_frames = ramp_ms * self->rate_hz / 1e3;
    double real = 1;
    double imaginary = 0;
    for (size_t first = 0; first < n_frames; first += CONTROL_FRAMES) {
        double progress = (double)first / (double)n_frames;
        double step = 2 * M_PI * rendition_pitch_hz(rendition, progress) / self->rate_hz;
        double turn_real = cos(step);
        double turn_imaginary = sin(step);
        /* What lies above half the rate never passes the converter's filter. */
        double loudness = step < M_PI ? amplitude * (1 + 0.3 * sin(5 * progress + swell_phase)) : 0;
        double second = 2 * step < M_PI ? 2 * overtone : 0;
        for (size_t i = first; i < size_min(first + CONTROL_FRAMES, n_frames); i++) {
            double turned = real * turn_real - imaginary * turn_imaginary;
            imaginary = real * turn_imaginary + imaginary * turn_real;
            real = turned;
            double edge = clamp((double)size_min(i, n_frames - i) / ramp_frames, 0, 1);
            self->sound.samples[i] = (float)(edge * loudness * imaginary * (1 + second * real));
        }
    }
}

static void next_call(struct simulator *self)
{
    const struct simulation *simulation = &self->simulation;
    uint64_t onset = self->truth.offset_frame + (uint64_t)(next_pause_s(self) * self->rate_hz);
    double now_s = (double)onset / self->rate_hz;
    size_t shape = choose_shape(self, now_s);
    struct rendition rendition = shape_vary(shape, simulation->variation, &self->random);
    rendition.pitch_hz += simulation->drift_hz_per_h * now_s / 3600;
    if (shape == SPLITTING_SHAPE && simulation->split_s > 0 && random_index(&self->random, 2)) {
        double split_progress = fmin(now_s / simulation->split_s, 1);
        rendition.pitch_hz += split_progress * split_shift_hz;
        rendition.duration_ms *= 1 + 1.5 * split_progress;
        shape = N_SHAPES;
    }

    sound_begin(&self->sound, onset, (size_t)(rendition.duration_ms * self->rate_hz / 1e3));
    self->truth =
        (struct true_call){.onset_frame = onset,
                           .offset_frame = sound_end_frame(&self->sound),
                           .shape = shape,
                           .harmonic = random_between(&self->random, 0, 1) < harmonic_share};
    render_call(self, &rendition);
}

struct simulator *simulator_create(const struct simulation *simulation, uint32_t rate_hz,
                                   true_call_fn *on_call, void *user)
{
    struct simulator *self = NEW(struct simulator);
    *self = (struct simulator){.simulation = *simulation,
                               .rate_hz = rate_hz,
                               .on_call = on_call,
                               .user = user,
                               .random = {simulation->seed}};
    self->room = room_start(rate_hz, random_bits(&self->random), simulation->equipment);
    /* With seeds of their own, so that they change none of the calls. */
    struct random seeds = {~simulation->seed};
    self->interference = interference_start((enum interference_kind)simulation->interference,
                                            rate_hz, random_bits(&seeds));
    if (simulation->echo_ms > 0)
        self->echo = echo_create(simulation->echo_ms, rate_hz, random_bits(&seeds));
    if (simulation->starts_at_rest)
        self->truth.offset_frame = (uint64_t)(random_between(&seeds, 0, 1) * mean_bout_calls *
                                              mean_call_s / simulation->vocal_share * rate_hz);
    if (simulation->vocal_share > 0)
        next_call(self);
    return self;
}

void simulator_destroy(struct simulator *simulator)
{
    if (!simulator)
        return;
    room_free(&simulator->room);
    echo_destroy(simulator->echo);
    free(simulator->sound.samples);
    free(simulator);
}

void simulator_render_calls(struct simulator *simulator, float *samples, size_t n_frames)
{
    uint64_t first_frame = simulator->next_frame;
    simulator->next_frame += n_frames;
    memset(samples, 0, n_frames * sizeof *samples);
    while (simulator->simulation.vocal_share > 0) {
        sound_mix(&simulator->sound, first_frame, samples, n_frames);
        if (simulator->truth.offset_frame > simulator->next_frame)
            break;
        if (simulator->on_call)
            simulator->on_call(simulator->user, &simulator->truth);
        next_call(simulator);
    }
}

void simulator_add_room(struct simulator *simulator, float *samples, size_t n_frames)
{
    uint64_t first_frame = simulator->next_frame - n_frames;
    if (simulator->echo)
        echo_apply(simulator->echo, samples, n_frames);
    interference_mix(&simulator->interference, first_frame, samples, n_frames);
    room_mix(&simulator->room, first_frame, samples, n_frames);
}

void simulator_render(struct simulator *simulator, float *samples, size_t n_frames)
{
    simulator_render_calls(simulator, samples, n_frames);
    simulator_add_room(simulator, samples, n_frames);
}
