#include "daemon/audio/clip_cutter.h"

#include "core/numbers.h"

/* As when the call was first heard, a margin ends where the recorder skipped some audio. */
static void cut(struct clip_buffer *buffer, struct track *track, struct call_frames call,
                uint64_t margin_frames)
{
    float samples[MAX_CLIP_BUFFER_PUSH_FRAMES];
    uint64_t frame = size_less(call.onset, margin_frames);
    uint64_t next_frame = UINT64_MAX;
    for (size_t count; (count = track_read(track, &frame, call.offset + margin_frames, samples,
                                           COUNT_OF(samples))) &&
                       (frame == next_frame || frame <= call.onset);
         next_frame = frame += count) {
        if (frame != next_frame)
            clip_buffer_finish(buffer, frame);
        clip_buffer_push(buffer, samples, count, 0);
    }
    if (next_frame != UINT64_MAX)
        clip_buffer_want_clip(buffer, call.call, call.onset, call.offset);
    clip_buffer_finish(buffer, 0);
}

void clips_cut(struct track *track, uint32_t rate_hz, struct detector_config detector,
               struct clip_options options, const struct call_frames *calls, size_t n_calls)
{
    struct audio_config config = *options.config;
    config.clips = true;
    config.continuous = false;
    options.config = &config;
    /* The buffer must hold the longest call. One from a table or from a user may be longer than the
     * detector allows. */
    detector.max_duration_ms = 0;
    for (size_t i = 0; i < n_calls; i++)
        detector.max_duration_ms =
            fmax(detector.max_duration_ms,
                 1e3 * (double)size_less(calls[i].offset, calls[i].onset) / rate_hz);
    struct clip_buffer *buffer = clip_buffer_create(options, &detector, rate_hz);
    for (size_t i = 0; i < n_calls; i++)
        cut(buffer, track, calls[i], (uint64_t)(config.margin_ms * rate_hz / 1e3));
    clip_buffer_destroy(buffer);
}
