/* One call, with its measures, patch, contour and slices. */
#pragma once
#include "core/measure/contour.h"
#include "core/measure/fundamental.h"
#include "core/measure/measures.h"
#include "core/measure/patch.h"

struct squeak_call {
    uint64_t onset_frame, offset_frame;
    struct measures measures;
    struct patch patch;
    /* The strongest ridge at even steps from the onset. It is NaN where the call is silent. */
    float *contour_hz;
    size_t n_contour;
    double contour_step_ms;
    struct fundamental fundamental; /* It has no points for a whistle. */
    struct slice *slices;
    size_t n_slices;
    /* The sound is no whistle: it is noise, or only its harmonics or distortion are in the band. */
    bool is_artefact;
    /* The cage that an overheard call came from, if another listener has it. The rack owns this. */
    const char *from_cage;
};

/* Measures these frames, as far as the spectrogram has them. It must have at least one column, and
 * the columns must have their noise set. The caller owns the result. */
struct squeak_call *call_describe(const struct detector_config *config,
                                  const struct spectrogram *spectrogram,
                                  struct squeak_segment frames);

/* Does the same for the whistle in `band`, which is the spectrogram with other limits. */
struct squeak_call *call_describe_within(const struct detector_config *config,
                                         const struct spectrogram *spectrogram,
                                         struct squeak_segment frames,
                                         const struct spectrogram *band);

static inline struct squeak_segment call_frames(const struct squeak_call *call)
{
    return (struct squeak_segment){call->onset_frame, call->offset_frame};
}

/* Returns the pitch that users see: a bird's fundamental, or a whistle's ridge. */
struct squeak_pitches call_pitches(const struct squeak_call *call);

struct squeak_call *call_copy(const struct squeak_call *call);
/* It accepts NULL. */
void call_destroy(struct squeak_call *call);
