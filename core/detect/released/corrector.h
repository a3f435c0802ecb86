/* Finds calls with a model of format 1, whose perceptron corrects the default detector. Each onset
 * of that detector is announced at once, and the perceptron confirms or retracts it. */
#pragma once
#include "core/detect/findings.h"
#include "core/detect/method.h"

typedef struct detection_method method_maker(const struct detector_config *config,
                                             const struct spectrogram *spectrogram,
                                             struct findings *findings);

struct detection_method corrector_method(method_maker *make_default,
                                         const struct detector_config *config,
                                         const struct spectrogram *spectrogram,
                                         struct findings *findings);
