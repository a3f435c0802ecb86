#include "daemon/audio/clip_buffer.h"

#include "core/detect/detector.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/spectrum/speech.h"
#include "daemon/audio/samples.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static const double piece_s = 0.5;  /* of continuous audio */
static const double spare_ms = 450; /* for the time that a call takes to be reported, and to be
                                       compared with other microphones */

static const double fade_s = 0.001;
static const float turned_down_peak = 0.9F;

struct wanted_clip {
    uint64_t call, first_frame, end_frame;
};

struct clip_buffer {
    struct chunk_sink sink;
    struct audio_config config;
    struct audio_chunk blank; /* what all its chunks have in common */
    uint64_t margin_frames;
    float *samples;
    size_t capacity;
    uint64_t first_frame, end_frame; /* since the last gap */
    double end_time_s;
    uint64_t sent_until;
    struct wanted_clip *wanted;
    size_t n_wanted, wanted_capacity;
};

struct clip_buffer *clip_buffer_create(struct clip_options options,
                                       const struct detector_config *detector, uint32_t rate_hz)
{
    const struct audio_config *config = options.config;
    if (!config->clips && !config->continuous)
        return NULL;
    struct clip_buffer *buffer = NEW(struct clip_buffer);
    buffer->sink = options.sink;
    buffer->config = *config;
    snprintf(buffer->blank.cage, sizeof buffer->blank.cage, "%s", options.cage);
    buffer->blank.recording = options.recording;
    buffer->blank.rate_hz = rate_hz;
    buffer->blank.without_speech = detector->kind == CALL_WHISTLE && !config->keep_speech;
    buffer->margin_frames = (uint64_t)(config->margin_ms * rate_hz / 1e3);
    double kept_ms = detector->max_duration_ms + detector->gap_ms + 2 * config->margin_ms +
                     spare_ms + detector_lag_ms(detector);
    buffer->capacity =
        (size_t)(fmax(kept_ms / 1e3, piece_s) * rate_hz) + 2 * (size_t)MAX_CLIP_BUFFER_PUSH_FRAMES;
    buffer->samples = NEW_ARRAY(float, buffer->capacity);
    return buffer;
}

void clip_buffer_destroy(struct clip_buffer *buffer)
{
    if (!buffer)
        return;
    free(buffer->samples);
    free(buffer->wanted);
    free(buffer);
}

/* As much of these frames as it still has. */
static struct audio_chunk *cut(const struct clip_buffer *buffer, uint64_t first, uint64_t end)
{
    uint64_t oldest =
        buffer->end_frame - size_min(buffer->end_frame - buffer->first_frame, buffer->capacity);
    first = first > oldest ? first : oldest;
    size_t n_frames = size_less(size_min(end, buffer->end_frame), first);
    struct audio_chunk *chunk = memory_uninitialised(1, sizeof *chunk + n_frames * sizeof(float));
    *chunk = buffer->blank;
    chunk->samples = (float *)(chunk + 1);
    chunk->first_frame = first;
    chunk->n_frames = n_frames;
    chunk->time_s = buffer->end_time_s - (double)(buffer->end_frame - first) / chunk->rate_hz;
    size_t index = (size_t)(first % buffer->capacity);
    size_t n_first = size_min(n_frames, buffer->capacity - index);
    memcpy(chunk->samples, buffer->samples + index, n_first * sizeof(float));
    memcpy(chunk->samples + n_first, buffer->samples, (n_frames - n_first) * sizeof(float));
    return chunk;
}

static void remove_speech(struct audio_chunk *chunk)
{
    /* An abrupt start would ring through the filter as a click. */
    size_t n_faded = size_min((size_t)(fade_s * chunk->rate_hz), chunk->n_frames);
    for (size_t i = 0; i < n_faded; i++)
        chunk->samples[i] *= (float)i / (float)n_faded;
    struct speech_filter filter = speech_filter_start(chunk->rate_hz);
    speech_filter_apply(&filter, chunk->samples, chunk->n_frames);
}

/* Finished here, since one thread writes the clips of all cages. */
static struct audio_chunk *cut_clip(const struct clip_buffer *buffer, struct wanted_clip wanted)
{
    struct audio_chunk *raw = cut(buffer, wanted.first_frame, wanted.end_frame);
    if (raw->without_speech)
        remove_speech(raw);
    float peak = vector_largest_size(raw->samples, raw->n_frames);
    for (size_t i = 0; peak > 1 && i < raw->n_frames; i++)
        raw->samples[i] *= turned_down_peak / peak;

    struct audio_chunk *clip =
        memory_uninitialised(1, sizeof *clip + raw->n_frames * sizeof(short));
    *clip = *raw;
    clip->call = wanted.call;
    clip->samples = NULL;
    clip->finished = (short *)(clip + 1);
    samples_to_16_bits(raw->samples, raw->n_frames, clip->finished);
    free(raw);
    return clip;
}

static void cut_what_is_ready(struct clip_buffer *buffer, bool is_last)
{
    size_t n_left = 0;
    for (size_t i = 0; i < buffer->n_wanted; i++) {
        struct wanted_clip clip = buffer->wanted[i];
        if (clip.end_frame > buffer->end_frame && !is_last)
            buffer->wanted[n_left++] = clip;
        else
            buffer->sink.take(buffer->sink.user, cut_clip(buffer, clip));
    }
    buffer->n_wanted = n_left;

    double unsent_s = (double)(buffer->end_frame - buffer->sent_until) / buffer->blank.rate_hz;
    if (buffer->config.continuous && (is_last || unsent_s >= piece_s)) {
        struct audio_chunk *chunk = cut(buffer, buffer->sent_until, buffer->end_frame);
        chunk->is_last = is_last;
        buffer->sink.take(buffer->sink.user, chunk);
        buffer->sent_until = buffer->end_frame;
    }
}

void clip_buffer_push(struct clip_buffer *buffer, const float *samples, size_t n_frames,
                      double time_s)
{
    assert(n_frames <= MAX_CLIP_BUFFER_PUSH_FRAMES);
    if (!buffer)
        return;
    size_t index = (size_t)(buffer->end_frame % buffer->capacity);
    size_t n_first = size_min(n_frames, buffer->capacity - index);
    memcpy(buffer->samples + index, samples, n_first * sizeof *samples);
    memcpy(buffer->samples, samples + n_first, (n_frames - n_first) * sizeof *samples);
    buffer->end_frame += n_frames;
    buffer->end_time_s = time_s + (double)n_frames / buffer->blank.rate_hz;
    cut_what_is_ready(buffer, false);
}

void clip_buffer_want_clip(struct clip_buffer *buffer, uint64_t call, uint64_t onset_frame,
                           uint64_t offset_frame)
{
    if (!buffer || !buffer->config.clips)
        return;
    RESERVE(buffer->wanted, buffer->wanted_capacity, buffer->n_wanted + 1);
    buffer->wanted[buffer->n_wanted++] =
        (struct wanted_clip){.call = call,
                             .first_frame = size_less(onset_frame, buffer->margin_frames),
                             .end_frame = offset_frame + buffer->margin_frames};
}

void clip_buffer_finish(struct clip_buffer *buffer, uint64_t next_frame)
{
    if (!buffer)
        return;
    cut_what_is_ready(buffer, true);
    buffer->first_frame = buffer->end_frame = buffer->sent_until = next_frame;
}
