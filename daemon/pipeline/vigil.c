#include "daemon/pipeline/vigil.h"

#include <math.h>

enum {
    OVERRUN_SHOWN_S = 5,
};

void vigil_start(struct vigil *vigil, uint32_t rate_hz)
{
    *vigil = (struct vigil){
        .health = HEALTH_OK, .level_dbfs = NAN, .rate_hz = rate_hz, .suspected = HEALTH_OK};
    input_meter_start(&vigil->meter, rate_hz);
}

size_t vigil_room(const struct vigil *vigil)
{
    return input_meter_room(&vigil->meter);
}

static enum health diagnose(enum input_fault fault, const struct floor *floor)
{
    static const enum health healths[] = {[INPUT_SOUND] = HEALTH_OK,
                                          [INPUT_DEAD] = HEALTH_DEAD,
                                          [INPUT_STUCK] = HEALTH_STUCK,
                                          [INPUT_CLIPPING] = HEALTH_CLIPPING};
    return fault == INPUT_SOUND && floor && floor_band_is_empty(floor) ? HEALTH_NO_ULTRASOUND
                                                                       : healths[fault];
}

bool vigil_push(struct vigil *vigil, const float *samples, size_t n_frames,
                const struct floor *floor)
{
    vigil->next_frame += n_frames;
    struct input_reading reading;
    if (!input_meter_push(&vigil->meter, samples, n_frames, &reading))
        return false;
    uint64_t earlier_window_frame = vigil->window_frame;
    vigil->window_frame = vigil->next_frame - vigil->meter.window_frames;
    vigil->level_dbfs = reading.level_dbfs;

    /* A fault has to show twice running, and then counts from the first time. */
    enum health seen = diagnose(reading.fault, floor);
    if (seen != vigil->health && (seen == HEALTH_OK || seen == vigil->suspected)) {
        vigil->health = seen;
        vigil->since_frame = earlier_window_frame;
    }
    vigil->suspected = seen;
    return true;
}

void vigil_note_overrun(struct vigil *vigil, uint64_t next_frame)
{
    input_meter_start(&vigil->meter, vigil->rate_hz);
    vigil->next_frame = next_frame;
    vigil->overrun_until_frame = next_frame + (uint64_t)OVERRUN_SHOWN_S * vigil->rate_hz;
}

bool vigil_can_hear(const struct vigil *vigil)
{
    return vigil->health == HEALTH_OK || vigil->health == HEALTH_CLIPPING;
}

enum health vigil_health(const struct vigil *vigil)
{
    bool lost_lately = vigil->next_frame < vigil->overrun_until_frame;
    return vigil->health == HEALTH_OK && lost_lately ? HEALTH_OVERRUN : vigil->health;
}
