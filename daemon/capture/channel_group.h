/* One animal's microphones and its sync input through one recording, told to a listener as if they
 * were one channel. Time is audible while any of them can hear. Use from one thread at a time. */
#pragma once
#include "daemon/capture/channel.h"
#include "proto/cage_report.h"

enum {
    /* Channels of one source are fed in turn in steps of this many, so that none is far ahead. */
    STEP_FRAMES_IN_RACK = 1024,
};

#define LOST_PULSES_WARNING                                                                        \
    "the sync input changes over a thousand times a second; those are not kept as pulses"

struct channel_group;

/* Some interleaved audio of a source. */
struct frames {
    const float *samples;
    int n_channels;
    size_t n;
    uint64_t first; /* frames that were skipped before it are an overrun */
    double time_s;  /* of the first */
};

/* The step that begins so many frames in. */
struct frames frames_step(const struct frames *frames, size_t n_done, uint32_t rate_hz);

/* As channel_open, for all the opening's channels. Only the first keeps continuous audio. */
struct channel_group *channel_group_open(const struct cage_config *cage,
                                         const struct opening *opening, struct clip_options clips,
                                         struct channel_listener listener);
/* See detector_wind_up. */
void channel_group_wind_up(struct channel_group *group, enum winding_step step);
struct moment channel_group_close(struct channel_group *group);

/* `now_s` is on a steady clock. */
void channel_group_push(struct channel_group *group, const struct frames *frames, double now_s);

/* The one that is drawn, and whose level is shown. */
struct channel *channel_group_first(const struct channel_group *group);
/* That of the first channel which is not well, whose number it writes. */
enum health channel_group_health(const struct channel_group *group, int *number);
/* Writes up to MAX_REPORTED_NEIGHBOURS, the loudest first, and returns how many. */
size_t channel_group_neighbours(const struct channel_group *group,
                                struct neighbour_status *neighbours);
/* Whether its sync input has changed too fast for pulses. */
bool channel_group_has_lost_pulses(const struct channel_group *group);
