/* What all the parts of one listener share. */
#pragma once
#include "core/detect/detector.h"
#include "core/listen/rack.h"

#include <stdlib.h>

struct listening_context {
    struct detector_config config;
    uint32_t rate_hz;
    bool has_headroom;
    struct feature_sink feature_sink;
    struct sound_ids ids;
    const struct rack *rack; /* It is NULL if no cages are compared. */
    bool runs_ahead;         /* Onsets are needed at once, and so must not wait for neighbours. */
    double origin_s;         /* The time of frame 0, on the clock that the rack shares. */
    double now_s;            /* The present, on a steady clock, by which waiting is limited. */
};

/* When the audio ends or breaks off, every cage takes each of these steps before any takes the
 * next. That way each knows what its neighbours heard last. */
enum ending_step {
    END_COLUMNS,
    END_CALLS,
    END_SOURCES, /* Each overheard sound is traced to its call. */
    END_OVERHEARD,
    END_RESTART, /* This step is taken only if the audio goes on. */
};

/* Frees a queue and the calls in it. */
static inline void findings_free(struct findings *findings)
{
    for (struct squeak_finding finding; findings_take(findings, &finding);)
        call_destroy(finding.call);
    free(findings->items);
}
