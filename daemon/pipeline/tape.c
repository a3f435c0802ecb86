#include "daemon/pipeline/tape.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

static const double piece_s = 0.5; /* of continuous audio */
static const double spare_ms = 100;

struct wanted_clip {
    uint64_t call, first_frame, end_frame;
};

struct tape {
    struct archive *archive;
    struct audio_config config;
    struct take label; /* what all its takes have in common */
    uint64_t margin_frames;
    float *samples;
    size_t capacity;
    uint64_t first_frame, end_frame; /* since the last gap */
    double end_time_s;
    uint64_t archived_until;
    struct wanted_clip *wanted;
    size_t n_wanted, wanted_capacity;
};

struct tape *tape_create(struct archive *archive, const struct audio_config *config,
                         const struct cage_config *cage, uint64_t recording, uint32_t rate_hz)
{
    if (!config->clips && !config->continuous)
        return NULL;
    struct tape *tape = NEW(struct tape);
    tape->archive = archive;
    tape->config = *config;
    memcpy(tape->label.cage, cage->name, sizeof tape->label.cage);
    tape->label.recording = recording;
    tape->label.rate_hz = rate_hz;
    tape->label.without_speech = cage->voice.kind == VOICE_WHISTLE && !config->keep_speech;
    tape->margin_frames = (uint64_t)(config->margin_ms * rate_hz / 1e3);
    double kept_ms =
        cage->voice.max_duration_ms + cage->voice.gap_ms + 2 * config->margin_ms + spare_ms;
    tape->capacity =
        (size_t)(fmax(kept_ms / 1e3, piece_s) * rate_hz) + 2 * (size_t)MOST_TAPE_PUSH_FRAMES;
    tape->samples = NEW_ARRAY(float, tape->capacity);
    return tape;
}

void tape_destroy(struct tape *tape)
{
    if (!tape)
        return;
    free(tape->samples);
    free(tape->wanted);
    free(tape);
}

/* As much of these frames as the tape has. */
static struct take *cut(const struct tape *tape, uint64_t first, uint64_t end)
{
    uint64_t oldest =
        tape->end_frame - size_min(tape->end_frame - tape->first_frame, tape->capacity);
    first = first > oldest ? first : oldest;
    size_t n_frames = size_less(size_min(end, tape->end_frame), first);
    struct take *take = memory_zeroed(1, sizeof *take + n_frames * sizeof(float));
    *take = tape->label;
    take->samples = (float *)(take + 1);
    take->first_frame = first;
    take->n_frames = n_frames;
    take->time_s = tape->end_time_s - (double)(tape->end_frame - first) / take->rate_hz;
    size_t index = (size_t)(first % tape->capacity);
    size_t n_first = size_min(n_frames, tape->capacity - index);
    memcpy(take->samples, tape->samples + index, n_first * sizeof(float));
    memcpy(take->samples + n_first, tape->samples, (n_frames - n_first) * sizeof(float));
    return take;
}

static void cut_what_is_ready(struct tape *tape, bool is_last)
{
    size_t n_left = 0;
    for (size_t i = 0; i < tape->n_wanted; i++) {
        struct wanted_clip clip = tape->wanted[i];
        if (clip.end_frame > tape->end_frame && !is_last) {
            tape->wanted[n_left++] = clip;
            continue;
        }
        struct take *take = cut(tape, clip.first_frame, clip.end_frame);
        take->call = clip.call;
        archive_add(tape->archive, take);
    }
    tape->n_wanted = n_left;

    double unarchived_s = (double)(tape->end_frame - tape->archived_until) / tape->label.rate_hz;
    if (tape->config.continuous && (is_last || unarchived_s >= piece_s)) {
        struct take *take = cut(tape, tape->archived_until, tape->end_frame);
        take->is_last = is_last;
        archive_add(tape->archive, take);
        tape->archived_until = tape->end_frame;
    }
}

void tape_push(struct tape *tape, const float *samples, size_t n_frames, double time_s)
{
    if (!tape)
        return;
    size_t index = (size_t)(tape->end_frame % tape->capacity);
    size_t n_first = size_min(n_frames, tape->capacity - index);
    memcpy(tape->samples + index, samples, n_first * sizeof *samples);
    memcpy(tape->samples, samples + n_first, (n_frames - n_first) * sizeof *samples);
    tape->end_frame += n_frames;
    tape->end_time_s = time_s + (double)n_frames / tape->label.rate_hz;
    cut_what_is_ready(tape, false);
}

void tape_want_clip(struct tape *tape, uint64_t call, uint64_t onset_frame, uint64_t offset_frame)
{
    if (!tape || !tape->config.clips)
        return;
    RESERVE(tape->wanted, tape->wanted_capacity, tape->n_wanted + 1);
    tape->wanted[tape->n_wanted++] =
        (struct wanted_clip){.call = call,
                             .first_frame = size_less(onset_frame, tape->margin_frames),
                             .end_frame = offset_frame + tape->margin_frames};
}

void tape_finish(struct tape *tape, uint64_t next_frame)
{
    if (!tape)
        return;
    cut_what_is_ready(tape, true);
    tape->first_frame = tape->end_frame = tape->archived_until = next_frame;
}
