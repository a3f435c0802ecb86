#include "daemon/analysis/call_search.h"

#include "daemon/analysis/ignored_events.h"
#include "daemon/audio/track.h"

#include <stdlib.h>

enum {
    BLOCK_FRAMES = 8192,
};

struct search {
    uint32_t rate_hz;
    struct intervals calls;
};

static void on_call(void *user, struct squeak_call *call)
{
    struct search *search = user;
    intervals_add(&search->calls, (struct interval){(double)call->onset_frame / search->rate_hz,
                                                    (double)call->offset_frame / search->rate_hz});
    call_destroy(call);
}

static void search_track(struct search *search, struct track *track,
                         const struct detector_config *config)
{
    struct detector *detector =
        detector_create(config, search->rate_hz,
                        (struct detector_listener){.onset = ignore_frame,
                                                   .retract = ignore_retract,
                                                   .call = on_call,
                                                   .interference = ignore_frame,
                                                   .masked = ignore_masking,
                                                   .user = search});
    float samples[BLOCK_FRAMES];
    uint64_t frame = 0;
    uint64_t next_frame = 0;
    for (size_t count; (count = track_read(track, &frame, UINT64_MAX, samples, BLOCK_FRAMES));) {
        if (frame != next_frame)
            detector_finish(detector, frame);
        detector_push(detector, samples, count);
        next_frame = frame += count;
    }
    detector_finish(detector, next_frame);
    detector_destroy(detector);
}

static int by_onset(const void *a, const void *b)
{
    double left = ((const struct interval *)a)->onset_s;
    double right = ((const struct interval *)b)->onset_s;
    return (left > right) - (left < right);
}

struct intervals call_search(const char *path, uint32_t rate_hz, channel_set channels,
                             const struct detector_config *config)
{
    struct search search = {.rate_hz = rate_hz};
    for (int channel = 0; (channel = channel_set_next(channels, channel));) {
        struct sound_file *file = sound_file_open(path, 0, &(struct error){0});
        if (!file || channel > file->channels) {
            sound_file_close(file);
            break;
        }
        struct track *track = track_of_file(file, channel);
        search_track(&search, track, config);
        track_close(track);
    }
    if (search.calls.n)
        qsort(search.calls.items, search.calls.n, sizeof *search.calls.items, by_onset);
    return search.calls;
}
