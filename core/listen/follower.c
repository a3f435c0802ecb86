#include "core/listen/follower.h"

#include "core/memory.h"

static const double step_ms = 1;
/* An onset that is announced later than this has been placed by hindsight already. It is given the
 * pitch that it had at this time. */
static const double max_prompt_ms = 8;

void follower_free(struct follower *follower)
{
    free(follower->start);
}

void follower_take_onset(struct follower *follower, struct squeak_finding *onset, uint64_t end)
{
    const struct detector_config *config = &follower->context->config;
    const struct spectrogram *spectrogram = follower->spectrogram;
    uint64_t first =
        size_min(spectrogram_span_of(spectrogram, finding_frames(onset)).first, end - 1);
    struct span span = {first,
                        size_min(end, first + spectrogram_columns_in(spectrogram, max_prompt_ms))};
    /* A dip that is far too short to end a syllable may still raise an onset, which is retracted.
     */
    bool goes_on =
        config->kind == CALL_SONG && follower->id &&
        first < follower->span.end + spectrogram_columns_in(spectrogram, config->gap_ms / 2);
    if (config->kind == CALL_SONG && span.end == end) {
        span.first = sounding_trace_onset(spectrogram, first);
        onset->onset_frame = spectrogram_segment_of(spectrogram, span).onset_frame;
    }
    struct pitch_and_level now = sounding_measure(config, spectrogram, span);
    onset->pitch_hz = now.pitch_hz;
    onset->level_dbfs = now.level_dbfs;
    if (goes_on)
        return;
    follower->id = onset->id;
    follower->onset_frame = onset->onset_frame;
    follower->span = span;
    follower->next_due = 0;
    if (follower->start)
        follower->start->n_steps = 0;
}

void follower_leave(struct follower *follower, uint64_t id)
{
    if (follower->id == id)
        follower->id = 0;
}

void follower_add(struct follower *follower, uint64_t column, struct findings *findings)
{
    const struct listening_context *context = follower->context;
    const struct spectrogram *spectrogram = follower->spectrogram;
    if (!follower->id || column < follower->span.first)
        return;
    follower->span.end = column + 1;
    /* Columns that were held back, or are searched again, are too old to act on. */
    if (!context->follows_calls || column < follower->next_due ||
        column + 1 < spectrogram->n_columns)
        return;
    follower->next_due = column + spectrogram_columns_in(spectrogram, step_ms);
    if (!follower->start)
        follower->start = NEW(struct squeak_start);
    bool has_new_step =
        sounding_extend_start(&context->config, spectrogram, follower->span, follower->start);
    struct pitch_and_level now = sounding_measure(&context->config, spectrogram, follower->span);
    findings_add(findings,
                 (struct squeak_finding){
                     SQUEAK_SOUNDING, .id = follower->id, .onset_frame = follower->onset_frame,
                     .offset_frame = spectrogram_window_of(spectrogram, column).offset_frame,
                     .pitch_hz = now.pitch_hz, .level_dbfs = now.level_dbfs,
                     .start = has_new_step
                                  ? memory_copy(follower->start, 1, sizeof *follower->start)
                                  : NULL});
}
