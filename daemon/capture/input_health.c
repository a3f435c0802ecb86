#include "daemon/capture/input_health.h"

#include <math.h>

enum {
    OVERRUN_SHOWN_S = 5,
};

void input_health_start(struct input_health *input_health, uint32_t rate_hz)
{
    *input_health = (struct input_health){
        .health = HEALTH_OK, .level_dbfs = NAN, .rate_hz = rate_hz, .suspected = HEALTH_OK};
    input_meter_start(&input_health->meter, rate_hz);
}

size_t input_health_room(const struct input_health *input_health)
{
    return input_meter_room(&input_health->meter);
}

static enum health diagnose(enum input_fault fault, const struct noise_floor *noise_floor)
{
    static const enum health healths[] = {[INPUT_SOUND] = HEALTH_OK,
                                          [INPUT_DEAD] = HEALTH_DEAD,
                                          [INPUT_STUCK] = HEALTH_STUCK,
                                          [INPUT_CLIPPING] = HEALTH_CLIPPING};
    return fault == INPUT_SOUND && noise_floor && noise_floor_band_is_empty(noise_floor)
               ? HEALTH_NO_ULTRASOUND
               : healths[fault];
}

bool input_health_push(struct input_health *input_health, const float *samples, size_t n_frames,
                       const struct noise_floor *noise_floor)
{
    input_health->next_frame += n_frames;
    struct input_reading reading;
    if (!input_meter_push(&input_health->meter, samples, n_frames, &reading))
        return false;
    uint64_t earlier_window_frame = input_health->window_frame;
    input_health->window_frame = input_health->next_frame - input_health->meter.window_frames;
    input_health->level_dbfs = reading.level_dbfs;

    /* A fault has to show twice running, and then counts from the first time. */
    enum health seen = diagnose(reading.fault, noise_floor);
    if (seen != input_health->health && (seen == HEALTH_OK || seen == input_health->suspected)) {
        input_health->health = seen;
        input_health->since_frame = earlier_window_frame;
    }
    input_health->suspected = seen;
    return true;
}

void input_health_note_overrun(struct input_health *input_health, uint64_t next_frame)
{
    input_meter_start(&input_health->meter, input_health->rate_hz);
    input_health->next_frame = next_frame;
    input_health->overrun_until_frame =
        next_frame + (uint64_t)OVERRUN_SHOWN_S * input_health->rate_hz;
}

bool input_health_can_hear(const struct input_health *input_health)
{
    return input_health->health == HEALTH_OK || input_health->health == HEALTH_CLIPPING;
}

enum health input_health_health(const struct input_health *input_health)
{
    bool lost_lately = input_health->next_frame < input_health->overrun_until_frame;
    return input_health->health == HEALTH_OK && lost_lately ? HEALTH_OVERRUN : input_health->health;
}
