/* Judges from the audio itself whether a cage can be heard. Use from one thread at a time. */
#pragma once
#include "core/signal/floor.h"
#include "core/signal/input.h"
#include "proto/health.h"

struct vigil {
    enum health health;
    uint64_t since_frame;  /* when that began */
    uint64_t window_frame; /* the start of the stretch last judged */
    double level_dbfs;

    struct input_meter meter;
    uint32_t rate_hz;
    uint64_t next_frame, overrun_until_frame;
    enum health suspected;
};

void vigil_start(struct vigil *vigil, uint32_t rate_hz);

/* The most frames that the next push may have. */
size_t vigil_room(const struct vigil *vigil);

/* `floor` may be NULL. Returns whether it has judged another stretch. */
bool vigil_push(struct vigil *vigil, const float *samples, size_t n_frames,
                const struct floor *floor);

/* Audio was lost, and goes on at this frame. */
void vigil_note_overrun(struct vigil *vigil, uint64_t next_frame);

bool vigil_can_hear(const struct vigil *vigil);
enum health vigil_health(const struct vigil *vigil);
