#include "core/measure/call.h"

#include "core/measure/harmonics.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MAX_CONTOUR_POINTS = 128, /* The limit keeps an event small. */
};

static void decimate_contour(struct squeak_call *call, const struct contour *contour, double hop_ms)
{
    size_t stride = size_max((size_t)lround(1 / hop_ms),
                             (contour->n_points + MAX_CONTOUR_POINTS - 1) / MAX_CONTOUR_POINTS);
    call->contour_step_ms = (double)stride * hop_ms;
    call->n_contour = (contour->n_points + stride - 1) / stride;
    call->contour_hz = NEW_ARRAY(float, call->n_contour);
    for (size_t i = 0; i < call->n_contour; i++) {
        const struct contour_point *point = &contour->points[i * stride];
        call->contour_hz[i] = point->voiced ? point->pitch_hz : NAN;
    }
}

struct squeak_call *call_describe(const struct detector_config *config,
                                  const struct spectrogram *spectrogram,
                                  struct squeak_segment frames)
{
    assert(spectrogram->n_columns);
    struct span span = spectrogram_span_of(spectrogram, frames);
    span.end = size_min(span.end, spectrogram->n_columns);
    span.first = size_min(span.first, span.end - 1);
    struct squeak_call *call = NEW(struct squeak_call);
    call->onset_frame = frames.onset_frame;
    call->offset_frame = frames.offset_frame;
    double duration_ms =
        1e3 * (double)(frames.offset_frame - frames.onset_frame) / spectrogram->rate_hz;

    struct contour contour = contour_trace(spectrogram, span);
    bool is_whistle = config->kind == CALL_WHISTLE;
    call->is_below_band = is_whistle && !harmonics_find_fundamental(spectrogram, span, &contour);
    bool is_overlapped = is_whistle && harmonics_separate_overlap(spectrogram, span, &contour);
    decimate_contour(call, &contour, spectrogram->hop_ms);
    call->measures = measures_take(config, spectrogram, span, &contour, duration_ms);
    call->measures.overlapped = is_overlapped;

    struct picture picture = picture_draw(config, spectrogram, span, &contour);
    call->patch = picture_to_patch(&picture, duration_ms);
    if (is_whistle)
        call->patch.texture = texture_of(spectrogram, span, &contour);
    call->slices = picture_to_slices(&picture, duration_ms, &call->n_slices);
    picture_free(&picture);
    contour_free(&contour);
    return call;
}

struct squeak_call *call_copy(const struct squeak_call *call)
{
    struct squeak_call *copy = memory_copy(call, 1, sizeof *call);
    copy->contour_hz = memory_copy(call->contour_hz, call->n_contour, sizeof *call->contour_hz);
    copy->slices = memory_copy(call->slices, call->n_slices, sizeof *call->slices);
    return copy;
}

void call_destroy(struct squeak_call *call)
{
    if (!call)
        return;
    free(call->contour_hz);
    free(call->slices);
    free(call);
}
