/* Finds calls with the network of network.h. Its first output announces them, and its second, which
 * comes LOOKAHEAD_STEPS later, decides them. */
#pragma once
#include "core/detect/findings.h"
#include "core/detect/method.h"
#include "core/detect/model.h"

/* The method borrows its arguments. */
struct detection_method network_method(const struct network *network, struct decoding decoding,
                                       const struct detector_config *config,
                                       const struct spectrogram *spectrogram,
                                       struct findings *findings);
