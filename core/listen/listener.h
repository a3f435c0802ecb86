/* The listener of squeak.h, with what the daemon may ask of it beyond that header. It is the one
 * way from frames to findings, for microphones, files, proofreading and training alike. */
#pragma once
#include "core/channel_set.h"
#include "core/detect/detector.h"
#include "core/health.h"
#include "core/listen/rack.h"
#include "core/spectrum/strip.h"

/* The reason why the frames of squeak_skip are inaudible. */
#define SKIPPED_REASON "skipped"
/* The reason why those of listener_expect_playback are. */
#define PLAYBACK_REASON "playback"

enum {
    MAX_REPORTED_NEIGHBOURS = 8,
    /* The channels of one source are searched in turn, this much at a time, so that none gets far
     * ahead of another that it is compared with. */
    TURN_MS = 4,
    /* A call that ends less than this before playback may have been cut by it, and one that begins
     * less than this after it may have begun under it. The detector places edges no better. */
    PLAYBACK_MARGIN_MS = 8,
};

struct listened_cage {
    channel_set channels;
    /* If this is not NULL, the cage has one channel, and these segments are its calls. */
    const struct squeak_segment *segments;
    size_t n_segments;
};

/* The detector's configuration must fit the rate; see detector_fits_rate. */
struct listener_config {
    const struct detector_config *detector; /* The listener borrows its model and its tuning. */
    uint32_t rate_hz;
    int n_channels;
    struct listened_cage cages[MAX_CHANNELS];
    size_t n_cages;
    struct sync_config sync;
    bool has_headroom; /* The samples are not cut off at full scale, as in a file of floats. */
    bool follows_calls;

    bool compares_cages; /* The listener's own cages may overhear each other. */
    /* In place of that, a rack that other listeners share, and each channel's microphone in it. */
    const struct rack *rack;
    const struct microphone *microphones[1 + MAX_CHANNELS];

    /* If this is not NULL, it has for each channel NULL or a spectrogram that is fed every frame
     * before the listener is; see struct spectrogram. No frame may then be skipped. */
    const struct spectrogram *const *precomputed;
    struct sound_ids ids;
    struct feature_sink feature_sink;
};

/* Returns the configuration for one cage on one channel. */
struct listener_config listener_config_of_mono(const struct detector_config *detector,
                                               uint32_t rate_hz);

/* Returns max_duration_ms, or the length of the longest given segment if that is more. */
double listener_longest_call_ms(const struct listener_config *config);

struct squeak_listener *listener_create(const struct listener_config *config);

/* Hands over memory that squeak_destroy is to free, such as the model that the listener borrows. */
void listener_own(struct squeak_listener *listener, void *memory);

/* In a shared rack, call this before each push. `origin_s` is the time of frame 0 on the clock that
 * the rack shares, and `now_s` is the present on a steady clock. */
void listener_set_times(struct squeak_listener *listener, double origin_s, double now_s);

/* Turns SQUEAK_SOUNDING on or off, between pushes. */
void listener_follow_calls(struct squeak_listener *listener, bool follows_calls);

/* Says that the frames from the next up to this one hold squeakd's own sound; see playback.h. */
void listener_expect_playback(struct squeak_listener *listener, uint64_t end_frame);

/* Returns the number of the next frame to be pushed. */
uint64_t listener_next_frame(const struct squeak_listener *listener);

/* Another cage whose calls have been overheard. */
struct heard_neighbour {
    const char *cage;
    float down_db;
    uint64_t n_calls;
};

struct cage_state {
    enum health health; /* It is that of the first channel which is not well. */
    int unwell_channel;
    double level_dbfs;    /* It is that of the first channel, and NaN at first. */
    bool has_lost_pulses; /* The sync input has changed too fast for pulses. */
    struct heard_neighbour neighbours[MAX_REPORTED_NEIGHBOURS]; /* The loudest comes first. */
    size_t n_neighbours;
};

/* Cages count from 0 here. After squeak_finish it gives the state at the end of the audio. */
struct cage_state listener_cage_state(const struct squeak_listener *listener, size_t index);

/* These two are about the first channel of the first cage. The second draws the next piece of its
 * spectrogram for a display, and returns false if there is no whole piece yet. */
const struct spectrogram *listener_spectrogram(const struct squeak_listener *listener);
bool listener_draw_strip(struct squeak_listener *listener, struct strip *strip);
