#include "core/detect/model.h"

/* The network must be fairly sure of a call for a few ticks, or less sure for longer. */
static const float min_evidence = 20;

/* A benchmark builds the program with weights that have left some recordings out. */
#ifndef WEIGHTS
#define WEIGHTS "core/detect/built_in_weights.inc"
#endif

/* The weights are fitted to simulated song and to annotated recordings, whose makers are credited
 * in docs/reference/detection.md. */
const struct network built_in_network = {{
#include WEIGHTS
}};

struct decoding built_in_decoding(const struct detector_config *config)
{
    return (struct decoding){.gap = (float)config->gap_ms,
                             .min_length = (float)config->min_duration_ms,
                             .min_evidence = min_evidence,
                             .weighs_silence = true};
}
