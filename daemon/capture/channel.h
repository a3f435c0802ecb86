/* One microphone's signal through one recording: its detector, its clip buffer and its input
 * health. It knows nothing of the store. Use from one thread at a time. */
#pragma once
#include "core/listen/detector.h"
#include "daemon/audio/clip_buffer.h"
#include "daemon/capture/moment.h"
#include "proto/health.h"

/* Of a gap that a file's recorder left. */
#define SKIPPED_REASON "skipped"

struct channel;

/* Called from inside push and close. Every onset is followed by one call or one retract.
 * For given segments it is enough to have `call` alone. */
struct channel_listener {
    void (*onset)(void *user, struct moment onset);
    void (*retract)(void *user);
    /* Returns the id under which to keep its clip, or 0 for none. */
    uint64_t (*call)(void *user, const struct squeak_call *call, struct moment onset,
                     struct moment offset);
    /* The copy of another cage's call. It has had no onset. */
    void (*overheard)(void *user, const struct squeak_call *call, struct moment onset,
                      struct moment offset, struct overheard overheard);
    /* Only a channel_group tells of these. */
    void (*pulse)(void *user, struct moment onset, struct moment offset);
    /* The call of this onset has turned out to be interference. */
    void (*interference)(void *user, struct moment onset);
    /* The audio has reached this moment. */
    void (*advanced)(void *user, struct moment end);
    /* From this moment on, which may lie a little way back, calls can be heard; or cannot, for this
     * reason. Both may repeat. */
    void (*audible)(void *user, struct moment since);
    void (*inaudible)(void *user, struct moment since, const char *reason);
    void *user;
};

/* How a recording begins. */
struct opening {
    const char *source;
    uint32_t rate_hz;
    channel_set channels;
    struct sync_config sync;
    uint64_t first_frame; /* as the source counts */
    double time_s;
    /* Of a file; see struct recording. Frames that such a source leaves out are no overrun. */
    const char *start_from;
    double length_s;
    const char *path;
    uint64_t fingerprint;
    uint32_t header_rate_hz;
    const char *skips;
    bool has_headroom; /* see detector_note_headroom */
    /* To describe instead of searching; NULL to search. Borrowed until the recording ends. */
    const struct segment *segments;
    size_t n_segments;
    const char *const *names; /* of each segment; may be NULL, and so may each */
    const char *metadata;     /* JSON, or NULL */
    /* Each is NULL, or has an item for every channel from 0, which may be NULL. */
    const struct spectrogram *const *precomputed; /* see detector_use_precomputed */
    const struct microphone *const *microphones;
    const struct rack *rack; /* of those */
};

/* For the source's channel of this number. The rate can carry the cage's band. */
struct channel *channel_open(const struct cage_config *cage, const struct opening *opening,
                             int number, struct clip_options clips,
                             struct channel_listener listener);
/* See detector_wind_up. */
void channel_wind_up(struct channel *channel, enum winding_step step);
/* Reports the call that is still open, and returns where the audio ended. */
struct moment channel_close(struct channel *channel);

/* Frames that were skipped since the last push are an overrun. `time_s` is that of the first. */
void channel_push(struct channel *channel, const float *samples, size_t n_frames,
                  uint64_t first_frame, double time_s);

/* The present, on a steady clock. Before each push in a rack. */
void channel_set_now(struct channel *channel, double now_s);

/* For a call whose listener returned no id at first. */
void channel_keep_clip(struct channel *channel, uint64_t id, const struct squeak_call *call);

/* See crosstalk_neighbours. */
size_t channel_neighbours(const struct channel *channel, struct heard_neighbour *neighbours);

/* The next piece of the spectrogram for a display. False if there is no whole one yet. */
bool channel_draw_strip(struct channel *channel, struct strip *strip);

enum health channel_health(const struct channel *channel);
/* NaN at first. */
double channel_level_dbfs(const struct channel *channel);
