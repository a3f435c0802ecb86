#include "daemon/audio/clip_buffer.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

static const double piece_s = 0.5; /* of continuous audio */
static const double spare_ms = 100;

struct wanted_clip {
    uint64_t call, first_frame, end_frame;
};

struct clip_buffer {
    struct audio_writer *audio_writer;
    struct audio_config config;
    struct audio_chunk label; /* what all its takes have in common */
    uint64_t margin_frames;
    float *samples;
    size_t capacity;
    uint64_t first_frame, end_frame; /* since the last gap */
    double end_time_s;
    uint64_t archived_until;
    struct wanted_clip *wanted;
    size_t n_wanted, wanted_capacity;
};

struct clip_buffer *clip_buffer_create(struct audio_writer *audio_writer,
                                       const struct audio_config *config,
                                       const struct cage_config *cage, uint64_t recording,
                                       uint32_t rate_hz)
{
    if (!config->clips && !config->continuous)
        return NULL;
    struct clip_buffer *clip_buffer = NEW(struct clip_buffer);
    clip_buffer->audio_writer = audio_writer;
    clip_buffer->config = *config;
    memcpy(clip_buffer->label.cage, cage->name, sizeof clip_buffer->label.cage);
    clip_buffer->label.recording = recording;
    clip_buffer->label.rate_hz = rate_hz;
    clip_buffer->label.without_speech = cage->detector.kind == CALL_WHISTLE && !config->keep_speech;
    clip_buffer->margin_frames = (uint64_t)(config->margin_ms * rate_hz / 1e3);
    double kept_ms =
        cage->detector.max_duration_ms + cage->detector.gap_ms + 2 * config->margin_ms + spare_ms;
    clip_buffer->capacity =
        (size_t)(fmax(kept_ms / 1e3, piece_s) * rate_hz) + 2 * (size_t)MAX_CLIP_BUFFER_PUSH_FRAMES;
    clip_buffer->samples = NEW_ARRAY(float, clip_buffer->capacity);
    return clip_buffer;
}

void clip_buffer_destroy(struct clip_buffer *clip_buffer)
{
    if (!clip_buffer)
        return;
    free(clip_buffer->samples);
    free(clip_buffer->wanted);
    free(clip_buffer);
}

/* As much of these frames as the tape has. */
static struct audio_chunk *cut(const struct clip_buffer *clip_buffer, uint64_t first, uint64_t end)
{
    uint64_t oldest =
        clip_buffer->end_frame -
        size_min(clip_buffer->end_frame - clip_buffer->first_frame, clip_buffer->capacity);
    first = first > oldest ? first : oldest;
    size_t n_frames = size_less(size_min(end, clip_buffer->end_frame), first);
    struct audio_chunk *chunk = memory_zeroed(1, sizeof *chunk + n_frames * sizeof(float));
    *chunk = clip_buffer->label;
    chunk->samples = (float *)(chunk + 1);
    chunk->first_frame = first;
    chunk->n_frames = n_frames;
    chunk->time_s =
        clip_buffer->end_time_s - (double)(clip_buffer->end_frame - first) / chunk->rate_hz;
    size_t index = (size_t)(first % clip_buffer->capacity);
    size_t n_first = size_min(n_frames, clip_buffer->capacity - index);
    memcpy(chunk->samples, clip_buffer->samples + index, n_first * sizeof(float));
    memcpy(chunk->samples + n_first, clip_buffer->samples, (n_frames - n_first) * sizeof(float));
    return chunk;
}

static void cut_what_is_ready(struct clip_buffer *clip_buffer, bool is_last)
{
    size_t n_left = 0;
    for (size_t i = 0; i < clip_buffer->n_wanted; i++) {
        struct wanted_clip clip = clip_buffer->wanted[i];
        if (clip.end_frame > clip_buffer->end_frame && !is_last) {
            clip_buffer->wanted[n_left++] = clip;
            continue;
        }
        struct audio_chunk *chunk = cut(clip_buffer, clip.first_frame, clip.end_frame);
        chunk->call = clip.call;
        audio_writer_add(clip_buffer->audio_writer, chunk);
    }
    clip_buffer->n_wanted = n_left;

    double unarchived_s =
        (double)(clip_buffer->end_frame - clip_buffer->archived_until) / clip_buffer->label.rate_hz;
    if (clip_buffer->config.continuous && (is_last || unarchived_s >= piece_s)) {
        struct audio_chunk *chunk =
            cut(clip_buffer, clip_buffer->archived_until, clip_buffer->end_frame);
        chunk->is_last = is_last;
        audio_writer_add(clip_buffer->audio_writer, chunk);
        clip_buffer->archived_until = clip_buffer->end_frame;
    }
}

void clip_buffer_push(struct clip_buffer *clip_buffer, const float *samples, size_t n_frames,
                      double time_s)
{
    if (!clip_buffer)
        return;
    size_t index = (size_t)(clip_buffer->end_frame % clip_buffer->capacity);
    size_t n_first = size_min(n_frames, clip_buffer->capacity - index);
    memcpy(clip_buffer->samples + index, samples, n_first * sizeof *samples);
    memcpy(clip_buffer->samples, samples + n_first, (n_frames - n_first) * sizeof *samples);
    clip_buffer->end_frame += n_frames;
    clip_buffer->end_time_s = time_s + (double)n_frames / clip_buffer->label.rate_hz;
    cut_what_is_ready(clip_buffer, false);
}

void clip_buffer_want_clip(struct clip_buffer *clip_buffer, uint64_t call, uint64_t onset_frame,
                           uint64_t offset_frame)
{
    if (!clip_buffer || !clip_buffer->config.clips)
        return;
    RESERVE(clip_buffer->wanted, clip_buffer->wanted_capacity, clip_buffer->n_wanted + 1);
    clip_buffer->wanted[clip_buffer->n_wanted++] =
        (struct wanted_clip){.call = call,
                             .first_frame = size_less(onset_frame, clip_buffer->margin_frames),
                             .end_frame = offset_frame + clip_buffer->margin_frames};
}

void clip_buffer_finish(struct clip_buffer *clip_buffer, uint64_t next_frame)
{
    if (!clip_buffer)
        return;
    cut_what_is_ready(clip_buffer, true);
    clip_buffer->first_frame = clip_buffer->end_frame = clip_buffer->archived_until = next_frame;
}
