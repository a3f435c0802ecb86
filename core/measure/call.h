/* One detected call, with its measures, patch, contour and slices. */
#pragma once
#include "core/measure/contour.h"
#include "core/measure/measures.h"
#include "core/measure/patch.h"

struct squeak_call {
    uint64_t onset_frame, offset_frame;
    struct measures measures;
    struct patch patch;
    /* Pitch at even steps from the onset; NaN where the call is silent. */
    float *contour_hz;
    size_t n_contour;
    double contour_step_ms;
    struct slice *slices;
    size_t n_slices;
    int channel;        /* 0 until the owner of the stream sets it */
    bool is_below_band; /* only its harmonics are in the band */
};

/* The span is not empty, and its columns have their noise set. The caller owns the result. */
struct squeak_call *call_describe(const struct detector_config *config,
                                  const struct spectrogram *spectrogram, struct span span,
                                  uint64_t onset_frame, uint64_t offset_frame);
/* The same with a contour that is known. */
struct squeak_call *call_describe_along(const struct detector_config *config,
                                        const struct spectrogram *spectrogram, struct span span,
                                        const struct contour *contour, uint64_t onset_frame,
                                        uint64_t offset_frame);
struct squeak_call *call_copy(const struct squeak_call *call);
void call_destroy(struct squeak_call *call);
