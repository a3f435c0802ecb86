/* Measures the level of raw samples, and detects dead, stuck and clipping inputs. A broken
 * microphone would otherwise look like a quiet animal. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum input_fault {
    INPUT_OK,    /* no fault */
    INPUT_DEAD,  /* all zeros */
    INPUT_STUCK, /* a constant other than zero, or one buffer over and over */
    INPUT_CLIPPING,
};

enum {
    INPUT_WINDOW_MS = 500,
    INPUT_TAIL_FRAMES = 8192, /* a repeating buffer is noticed up to about this length */
};

struct input_reading {
    enum input_fault fault;
    float level_dbfs; /* without DC; a full-scale sine is 0 */
};

struct input_meter {
    size_t window_frames, n_frames, n_clipped;
    float origin; /* It is taken from each sample before the sums. */
    double sum, sum_of_squares;
    float tail[INPUT_TAIL_FRAMES]; /* the end of the window */
};

void input_meter_start(struct input_meter *meter, uint32_t rate_hz);

/* How many frames complete the current window. */
size_t input_meter_room(const struct input_meter *meter);

/* Takes at most input_meter_room() frames. Returns true and sets *reading if they end a window. */
bool input_meter_push(struct input_meter *meter, const float *samples, size_t n_frames,
                      struct input_reading *reading);
