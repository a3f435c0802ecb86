#include "core/measure/call.h"

#include "core/measure/distortion.h"
#include "core/measure/harmonics.h"
#include "core/measure/prominence.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MAX_CONTOUR_POINTS = 128, /* The limit keeps an event small. */
};

/* A rat's short 22 kHz calls last this long at least. Bedding and bars ring more briefly. */
static const double min_22_khz_ms = 20;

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

static struct fundamental decimate_fundamental(struct fundamental fundamental)
{
    size_t stride = (fundamental.n + MAX_CONTOUR_POINTS - 1) / MAX_CONTOUR_POINTS;
    fundamental.n = (fundamental.n + stride - 1) / stride;
    fundamental.step_ms *= (double)stride;
    for (size_t i = 0; i < fundamental.n; i++)
        fundamental.pitches_hz[i] = fundamental.pitches_hz[i * stride];
    return fundamental;
}

struct squeak_call *call_describe_within(const struct detector_config *config,
                                         const struct spectrogram *spectrogram,
                                         struct squeak_segment frames,
                                         const struct spectrogram *band)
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

    struct contour contour = contour_trace(band, span);
    bool is_whistle = config->kind == CALL_WHISTLE;
    bool is_clipped = span_is_clipped(spectrogram, span);
    bool is_overlapped = false;
    if (is_whistle) {
        call->is_artefact = !harmonics_find_fundamental(band, span, &contour) ||
                            contour_is_noise(band, span, &contour) ||
                            (is_clipped && contour_is_distortion(band, span, &contour));
        /* Clipping draws lines everywhere, which cannot be told from another animal. */
        is_overlapped = !is_clipped && harmonics_separate_overlap(band, span, &contour);
    }
    /* The patch is a picture of the spectrogram, and so shows a mirror image where that has it. */
    struct picture picture = picture_draw(config, spectrogram, span, &contour);
    call->patch = picture_to_patch(&picture, duration_ms);
    if (is_whistle) {
        call->patch.texture = texture_of(spectrogram, span, &contour);
        contour_unfold(band, &contour);
    }
    call->slices = picture_to_slices(&picture, duration_ms, &call->n_slices);
    picture_free(&picture);

    decimate_contour(call, &contour, spectrogram->hop_ms);
    call->measures = measures_take(config, spectrogram, span, &contour, duration_ms);
    if (!is_whistle)
        call->fundamental =
            decimate_fundamental(fundamental_measure(spectrogram, span, call->measures.values));
    call->measures.clipped = is_clipped;
    call->measures.overlapped = is_overlapped;
    call->is_artefact |= call->measures.shape == SHAPE_22_KHZ && duration_ms < min_22_khz_ms;
    contour_free(&contour);
    return call;
}

struct squeak_call *call_describe(const struct detector_config *config,
                                  const struct spectrogram *spectrogram,
                                  struct squeak_segment frames)
{
    return call_describe_within(config, spectrogram, frames, spectrogram);
}

struct squeak_pitches call_pitches(const struct squeak_call *call)
{
    const struct fundamental *fundamental = &call->fundamental;
    if (fundamental->n)
        return (struct squeak_pitches){fundamental->pitches_hz, fundamental->n,
                                       fundamental->step_ms};
    return (struct squeak_pitches){call->contour_hz, call->n_contour, call->contour_step_ms};
}

struct squeak_call *call_copy(const struct squeak_call *call)
{
    struct squeak_call *copy = memory_copy(call, 1, sizeof *call);
    copy->contour_hz = memory_copy(call->contour_hz, call->n_contour, sizeof *call->contour_hz);
    copy->fundamental.pitches_hz =
        memory_copy(call->fundamental.pitches_hz, call->fundamental.n, sizeof(float));
    copy->slices = memory_copy(call->slices, call->n_slices, sizeof *call->slices);
    return copy;
}

void call_destroy(struct squeak_call *call)
{
    if (!call)
        return;
    free(call->contour_hz);
    free(call->fundamental.pitches_hz);
    free(call->slices);
    free(call);
}
