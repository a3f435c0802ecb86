/* What a trigger asks of a call, and what it decides. docs/reference/triggers.md gives each
 * setting. */
#pragma once
#include "core/dictionary/curation.h"

#include <stdint.h>

/* A number that is NaN and a text that is empty ask for nothing. */
struct rule {
    double min_hz, max_hz;
    double min_percentile, max_percentile; /* They are of the pitch of the latest renditions. */
    int n_renditions;
    double min_dbfs;
    char type[TYPE_NAME_BYTES], after[TYPE_NAME_BYTES]; /* Each is a name or a label. */
    double min_confidence;
    double at_ms;
    double refractory_ms;
    double catch_share;
    int seed;
};

/* Only the first two fire. Only a rule with at_ms has escapes, since any other has no one moment at
 * which a call could miss it. */
enum trigger_outcome {
    TRIGGER_HIT,
    TRIGGER_CATCH,      /* It would have been a hit, and the output is withheld. */
    TRIGGER_ESCAPE,     /* The pitch or the level was outside the limits. */
    TRIGGER_REFRACTORY, /* It came too soon after the last firing. */
    TRIGGER_OFF,        /* It came outside the rule's hours. */
    TRIGGER_BASELINE,   /* There have been too few renditions to tell a percentile. */
    N_TRIGGER_OUTCOMES,
};

static inline bool outcome_fires(enum trigger_outcome outcome)
{
    return outcome == TRIGGER_HIT || outcome == TRIGGER_CATCH;
}
