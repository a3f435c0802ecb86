/* Feeds one source's frames to a listener, and keeps their audio for clips. Microphones, files and
 * proofreading all listen through it. It knows nothing of the store. Use it from one thread at a
 * time. */
#pragma once
#include "core/listen/listener.h"
#include "daemon/audio/clip_buffer.h"
#include "daemon/capture/moment.h"

/* Some interleaved audio of a source. */
struct frames {
    const float *samples;
    int n_channels;
    size_t n;
    uint64_t first; /* Any frames between the last push and this one were lost. */
    double time_s;  /* The time of the first frame, since 1970. */
};

/* Returns at most `max_frames` of the frames, from `n_done` on. */
struct frames frames_part(const struct frames *frames, size_t n_done, size_t max_frames,
                          uint32_t rate_hz);

/* `take` borrows each finding, with the moment that the audio had reached when it was found. For a
 * call it returns whether to cut a clip, which bears the finding's id. */
struct finding_sink {
    bool (*take)(void *user, const struct squeak_finding *finding, struct moment reached);
    void *user;
};

struct cage_input;

/* The recording begins at this frame of the source, and this time. Only the first channel keeps
 * continuous audio. */
struct cage_input *cage_input_open(const struct listener_config *config, uint64_t first_frame,
                                   double time_s, struct clip_options clips,
                                   struct finding_sink sink);

/* `now_s` is on a steady clock, and matters only in a rack that several listeners share. */
void cage_input_push(struct cage_input *input, const struct frames *frames, double now_s);

/* Returns the moment at which the audio so far ends. */
struct moment cage_input_reached(const struct cage_input *input);

struct squeak_listener *cage_input_listener(const struct cage_input *input);

/* Gives the sink the last findings and clips. */
void cage_input_finish(struct cage_input *input);
/* Gives it only the clips that still wait for their margin, when the audio is left in the middle.
 */
void cage_input_cut_waiting_clips(struct cage_input *input);
void cage_input_close(struct cage_input *input);
