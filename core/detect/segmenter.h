/* The rules for whistles: a state machine that opens, announces and closes candidates for calls, on
 * the evidence of each column from whistle.h. A call ends with a silence, or with a stretch of
 * nothing but echo that is followed by an attack. */
#pragma once
#include "core/detect/evidence.h"
#include "core/detect/findings.h"
#include "core/detect/method.h"

struct detection_method segmenter_method(const struct detector_config *config,
                                         const struct spectrogram *spectrogram,
                                         struct findings *findings);

/* Returns the evidence of the latest column that such a method has taken. */
struct evidence segmenter_evidence(const struct detection_method *method);
