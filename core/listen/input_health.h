/* Judges from the audio itself whether a cage can be heard. Use from one thread at a time. */
#pragma once
#include "core/health.h"
#include "core/spectrum/input.h"
#include "core/spectrum/noise_floor.h"

struct input_health {
    enum health health;
    uint64_t since_frame;  /* The frame at which that health began. */
    uint64_t window_frame; /* The start of the window that was judged last. */
    double level_dbfs;

    struct input_meter meter;
    uint32_t rate_hz;
    uint64_t next_frame, overrun_until_frame;
    enum health suspected;
};

void input_health_start(struct input_health *self, uint32_t rate_hz);

/* Returns the most frames that the next push may have. */
size_t input_health_room(const struct input_health *self);

/* `noise_floor` may be NULL. Returns whether it has judged another stretch. */
bool input_health_push(struct input_health *self, const float *samples, size_t n_frames,
                       const struct noise_floor *noise_floor);

/* Audio was lost, and goes on at this frame. */
void input_health_note_overrun(struct input_health *self, uint64_t next_frame);

bool input_health_can_hear(const struct input_health *self);
enum health input_health_state(const struct input_health *self);
