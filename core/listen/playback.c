#include "core/listen/playback.h"

#include "core/listen/listener.h"

static uint64_t margin_frames(const struct playback *self)
{
    return (uint64_t)((double)PLAYBACK_MARGIN_MS * self->spectrogram->rate_hz / 1e3);
}

void playback_expect(struct playback *playback, struct squeak_segment frames)
{
    struct squeak_segment *latest = playback->frames;
    if (playback->is_expected) {
        latest->offset_frame = size_max(latest->offset_frame, frames.offset_frame);
        return;
    }
    memmove(latest + 1, latest, (REMEMBERED_PLAYBACKS - 1) * sizeof *latest);
    *latest = frames;
    playback->is_expected = true;
}

bool playback_reaches(struct playback *playback, uint64_t column)
{
    if (!playback->is_expected)
        return false;
    struct squeak_segment frames = playback->frames[0];
    struct squeak_segment window = spectrogram_window_of(playback->spectrogram, column);
    if (window.offset_frame <= frames.onset_frame)
        return false;
    playback->deaf =
        (struct squeak_segment){frames.onset_frame, frames.offset_frame + margin_frames(playback)};
    playback->is_on = playback->is_expected = window.onset_frame < playback->deaf.offset_frame;
    return window.onset_frame < frames.offset_frame;
}

bool playback_hides(const struct playback *playback, uint64_t onset_frame)
{
    for (const struct squeak_segment *frames = playback->frames;
         frames < playback->frames + REMEMBERED_PLAYBACKS && frames->offset_frame; frames++)
        if (onset_frame >= frames->onset_frame &&
            onset_frame < frames->offset_frame + margin_frames(playback))
            return true;
    return false;
}

void playback_mark_call(const struct playback *playback, struct squeak_call *call)
{
    for (const struct squeak_segment *frames = playback->frames;
         frames < playback->frames + REMEMBERED_PLAYBACKS && frames->offset_frame; frames++)
        if (call->onset_frame < frames->onset_frame &&
            call->offset_frame + margin_frames(playback) > frames->onset_frame) {
            call->measures.cut_short = true;
            call->patch.grid_version = NO_GRID;
        }
    call->is_artefact |= playback_hides(playback, call->onset_frame);
}
