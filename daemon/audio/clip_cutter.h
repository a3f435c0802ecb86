/* Cuts the clips of stored calls from their recording, just as they would have been cut when the
 * calls were heard. */
#pragma once
#include "daemon/audio/clip_buffer.h"
#include "daemon/audio/track.h"
#include "daemon/store/clip_sample.h"

/* Gives the sink a clip of each call that the track has. `options.config->clips` does not count. */
void clips_cut(struct track *track, uint32_t rate_hz, struct detector_config detector,
               struct clip_options options, const struct call_frames *calls, size_t n_calls);
