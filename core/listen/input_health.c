#include "core/listen/input_health.h"

#include <math.h>

enum {
    OVERRUN_SHOWN_S = 5,
};

void input_health_start(struct input_health *self, uint32_t rate_hz)
{
    *self = (struct input_health){
        .health = HEALTH_OK, .level_dbfs = NAN, .rate_hz = rate_hz, .suspected = HEALTH_OK};
    input_meter_start(&self->meter, rate_hz);
}

size_t input_health_room(const struct input_health *self)
{
    return input_meter_room(&self->meter);
}

static enum health diagnose(enum input_fault fault, const struct noise_floor *noise_floor)
{
    static const enum health healths[] = {[INPUT_OK] = HEALTH_OK,
                                          [INPUT_DEAD] = HEALTH_DEAD,
                                          [INPUT_STUCK] = HEALTH_STUCK,
                                          [INPUT_CLIPPING] = HEALTH_CLIPPING};
    return fault == INPUT_OK && noise_floor && noise_floor_band_is_empty(noise_floor)
               ? HEALTH_NO_ULTRASOUND
               : healths[fault];
}

bool input_health_push(struct input_health *self, const float *samples, size_t n_frames,
                       const struct noise_floor *noise_floor)
{
    self->next_frame += n_frames;
    struct input_reading reading;
    if (!input_meter_push(&self->meter, samples, n_frames, &reading))
        return false;
    uint64_t earlier_window_frame = self->window_frame;
    self->window_frame = self->next_frame - self->meter.window_frames;
    self->level_dbfs = reading.level_dbfs;

    /* A fault has to show twice running, and then counts from the first time. */
    enum health seen = diagnose(reading.fault, noise_floor);
    if (seen != self->health && (seen == HEALTH_OK || seen == self->suspected)) {
        self->health = seen;
        self->since_frame = earlier_window_frame;
    }
    self->suspected = seen;
    return true;
}

void input_health_note_overrun(struct input_health *self, uint64_t next_frame)
{
    input_meter_start(&self->meter, self->rate_hz);
    self->next_frame = next_frame;
    self->overrun_until_frame = next_frame + (uint64_t)OVERRUN_SHOWN_S * self->rate_hz;
}

bool input_health_can_hear(const struct input_health *self)
{
    return self->health == HEALTH_OK || self->health == HEALTH_CLIPPING;
}

enum health input_health_state(const struct input_health *self)
{
    bool lost_lately = self->next_frame < self->overrun_until_frame;
    return self->health == HEALTH_OK && lost_lately ? HEALTH_OVERRUN : self->health;
}
