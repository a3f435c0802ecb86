#include "core/sim/interference.h"

#include "core/numbers.h"
#include "core/sim/room.h"

static const double ping_ramp_s = 0.0003;
static const double noise_rms = 60 * ROOM_HISS_RMS;

struct interference interference_start(enum interference_kind kind, uint32_t rate_hz, uint64_t seed)
{
    struct interference self = {.kind = kind, .rate_hz = rate_hz, .random = {seed}};
    struct random *random = &self.random;
    self.pitch_hz = random_between(random, 33e3, 85e3);
    /* From barely visible to as loud as the loudest call. */
    self.amplitude = ROOM_HISS_RMS * pow(10, random_between(random, -14, 26) / 20);
    self.swing_hz = random_between(random, 200, 2000);
    self.period_s = kind == INTERFERENCE_PINGS ? random_between(random, 0.06, 0.5)
                                               : random_between(random, 0.3, 3);
    self.ping_s = random_between(random, 0.005, 0.02);
    return self;
}

/* Noise through a one-pole low-pass filter, with a mean power of one half. */
static double next_envelope(struct interference *self, double last)
{
    double smoothing = M_PI * self->swing_hz / 2 / self->rate_hz;
    return last * (1 - smoothing) + sqrt(3 * smoothing) * random_between(&self->random, -1, 1);
}

static double next_sample(struct interference *self, double now_s)
{
    double swing = self->kind == INTERFERENCE_WANDER ? sin(2 * M_PI * now_s / self->period_s) : 0;
    self->phase += 2 * M_PI * (self->pitch_hz + swing * self->swing_hz) / self->rate_hz;
    self->phase -= self->phase > M_PI ? 2 * M_PI : 0;
    double tone = self->amplitude * sin(self->phase);
    switch (self->kind) {
    case INTERFERENCE_FLICKER:
        self->in_phase = next_envelope(self, self->in_phase);
        self->quadrature = next_envelope(self, self->quadrature);
        return self->in_phase * tone + self->quadrature * self->amplitude * cos(self->phase);
    case INTERFERENCE_PINGS: {
        double into_s = fmod(now_s, self->period_s);
        return tone * clamp(fmin(into_s, self->ping_s - into_s) / ping_ramp_s, 0, 1);
    }
    case INTERFERENCE_NOISE:
        return fmod(now_s, 10) < 7 ? 0 : noise_rms * sqrt(3) * random_between(&self->random, -1, 1);
    default:
        return tone;
    }
}

void interference_mix(struct interference *interference, uint64_t first_frame, float *block,
                      size_t n_frames)
{
    for (size_t i = 0; interference->kind != INTERFERENCE_NONE && i < n_frames; i++)
        block[i] +=
            (float)next_sample(interference, (double)(first_frame + i) / interference->rate_hz);
}
