#include "core/detect/given_segments.h"

#include "core/memory.h"
#include "core/spectrum/broadband.h"

#include <stdlib.h>

struct given_segments {
    const struct spectrogram *spectrogram;
    struct broadband *broadband;
    struct findings *findings;
    struct squeak_segment *segments;
    size_t n_segments, n_reported;
};

struct squeak_segment segment_of(struct interval interval, uint32_t rate_hz, uint64_t first_frame)
{
    uint64_t onset = size_less((uint64_t)llround(interval.onset_s * rate_hz), first_frame);
    uint64_t offset = size_less((uint64_t)llround(interval.offset_s * rate_hz), first_frame);
    return (struct squeak_segment){onset, size_max(offset, onset + 1)};
}

static void report_next(struct given_segments *self)
{
    struct squeak_segment segment = self->segments[self->n_reported++];
    findings_add_call(self->findings, findings_add_onset(self->findings, segment.onset_frame),
                      segment);
}

static struct span next_span(const struct given_segments *self)
{
    return self->n_reported < self->n_segments
               ? spectrogram_span_of(self->spectrogram, self->segments[self->n_reported])
               : (struct span){UINT64_MAX, UINT64_MAX};
}

static enum column_kind add(void *user, const float *background, uint64_t column)
{
    struct given_segments *self = user;
    column_set_noise(self->spectrogram, column, background, self->broadband);
    bool is_in_call = next_span(self).first <= column;
    while (next_span(self).end <= column + 1)
        report_next(self);
    return is_in_call ? COLUMN_SOUND : COLUMN_BACKGROUND;
}

/* A segment that the audio cuts short is reported with what there is of it. */
static void finish(void *user, uint64_t next_frame)
{
    struct given_segments *self = user;
    while (self->spectrogram->n_columns && self->n_reported < self->n_segments &&
           self->segments[self->n_reported].onset_frame < next_frame)
        report_next(self);
    broadband_reset(self->broadband);
}

static void destroy(void *user)
{
    struct given_segments *self = user;
    broadband_destroy(self->broadband);
    free(self->segments);
    free(self);
}

struct detection_method given_segments_method(const struct squeak_segment *segments,
                                              size_t n_segments,
                                              const struct spectrogram *spectrogram,
                                              enum call_kind kind, struct findings *findings)
{
    struct given_segments *self = NEW(struct given_segments);
    *self =
        (struct given_segments){spectrogram, broadband_create(spectrogram, kind, 1), findings,
                                memory_copy(segments, n_segments, sizeof *segments), n_segments};
    return (struct detection_method){self, add, finish, destroy};
}
