#include "daemon/analysis/call_search.h"

#include "core/listen/listener.h"
#include "core/numbers.h"
#include "daemon/audio/track.h"

#include <stdlib.h>

enum {
    BLOCK_FRAMES = 8192,
};

static void search_track(struct track *track, struct listener_config config,
                         struct intervals *calls)
{
    struct squeak_listener *listener = listener_create(&config);
    float samples[BLOCK_FRAMES];
    for (uint64_t frame = 0, count = 1; count; frame += count) {
        count = track_read(track, &frame, UINT64_MAX, samples, BLOCK_FRAMES);
        if (count) {
            squeak_skip(listener, frame - listener_next_frame(listener));
            squeak_push(listener, samples, count);
        } else {
            squeak_finish(listener);
        }
        for (struct squeak_finding found; squeak_next(listener, &found) > 0;)
            if (found.kind == SQUEAK_CALL)
                intervals_add(calls,
                              (struct interval){(double)found.onset_frame / config.rate_hz,
                                                (double)found.offset_frame / config.rate_hz});
    }
    squeak_destroy(listener);
}

static int by_onset(const void *a, const void *b)
{
    return compare_numbers(((const struct interval *)a)->onset_s,
                           ((const struct interval *)b)->onset_s);
}

struct intervals call_search(const char *path, uint32_t rate_hz, channel_set channels,
                             const struct detector_config *config)
{
    struct intervals calls = {0};
    for (int channel = 0; (channel = channel_set_next(channels, channel));) {
        struct sound_file *file = sound_file_open(path, 0, &(struct error){0});
        if (!file || channel > file->channels) {
            sound_file_close(file);
            break;
        }
        struct track *track = track_of_file(file, channel);
        search_track(track, listener_config_of_mono(config, rate_hz), &calls);
        track_close(track);
    }
    if (calls.n)
        qsort(calls.items, calls.n, sizeof *calls.items, by_onset);
    return calls;
}
