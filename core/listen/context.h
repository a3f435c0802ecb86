/* What all the parts of one listener share. */
#pragma once
#include "core/detect/detector.h"
#include "core/listen/rack.h"

#include <stdlib.h>

struct listening_context {
    struct detector_config config;
    uint32_t rate_hz;
    bool has_headroom;
    bool follows_calls;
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

/* Returns the onset of a call that is announced only now that it has been measured. */
static inline struct squeak_finding onset_of_call(uint64_t id, const struct squeak_call *call)
{
    struct squeak_pitches pitches = call_pitches(call);
    return (struct squeak_finding){SQUEAK_ONSET, .id = id, .onset_frame = call->onset_frame,
                                   .pitch_hz = pitches.pitch_hz[0],
                                   .level_dbfs = (float)call->measures.values[MEASURE_MEAN_DBFS]};
}

static inline void finding_free(const struct squeak_finding *finding)
{
    call_destroy(finding->call);
    free(finding->start);
}

/* Frees a queue and what its findings own. */
static inline void findings_free(struct findings *findings)
{
    for (struct squeak_finding finding; findings_take(findings, &finding);)
        finding_free(&finding);
    free(findings->items);
}
