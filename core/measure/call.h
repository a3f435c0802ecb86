/* One call, with its measures, patch, contour and slices. */
#pragma once
#include "core/measure/contour.h"
#include "core/measure/measures.h"
#include "core/measure/patch.h"

struct squeak_call {
    uint64_t onset_frame, offset_frame;
    struct measures measures;
    struct patch patch;
    /* The pitch at even steps from the onset. It is NaN where the call is silent. */
    float *contour_hz;
    size_t n_contour;
    double contour_step_ms;
    struct slice *slices;
    size_t n_slices;
    bool is_below_band; /* Only the harmonics of the sound are in the band. */
    /* The cage that an overheard call came from, if another listener has it. The rack owns this. */
    const char *from_cage;
};

/* Measures these frames, as far as the spectrogram has them. It must have at least one column, and
 * the columns must have their noise set. The caller owns the result. */
struct squeak_call *call_describe(const struct detector_config *config,
                                  const struct spectrogram *spectrogram,
                                  struct squeak_segment frames);

struct squeak_call *call_copy(const struct squeak_call *call);
/* It accepts NULL. */
void call_destroy(struct squeak_call *call);
