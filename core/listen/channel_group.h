/* One cage's microphones and its sync input, whose findings it joins as if they were one channel's.
 * The cage is audible while any of its microphones can hear. */
#pragma once
#include "core/listen/channel.h"
#include "core/listen/listener.h"

struct channel_group;

/* Makes the group for the cage of this index, counted from 0. It adds to `findings`. */
struct channel_group *channel_group_create(struct listening_context *context,
                                           const struct listener_config *config, size_t index,
                                           struct findings *findings);
void channel_group_destroy(struct channel_group *group);

/* Takes interleaved frames, of which the first has this number. */
void channel_group_push(struct channel_group *group, const float *frames, size_t n_frames,
                        uint64_t first_frame);

/* See channel_expect_playback. */
void channel_group_expect_playback(struct channel_group *group, struct squeak_segment frames);

/* Passes on what has been decided, once every cage has reached this frame. */
void channel_group_settle(struct channel_group *group, uint64_t frame);

/* See channel_end. */
void channel_group_end(struct channel_group *group, enum ending_step step, uint64_t next_frame);

/* Reports the pulses that are still held back, at the very end. */
void channel_group_finish_pulses(struct channel_group *group);

/* Reports that these frames were skipped, after the steps of ending. */
void channel_group_report_skip(struct channel_group *group, struct squeak_segment skipped);

struct cage_state channel_group_state(const struct channel_group *group);

const struct channel *channel_group_first(const struct channel_group *group);
