/* A source whose frames are held against the steady clock, by core/sync/pace.h. They then skip
 * ahead by all that was lost, and a wrong rate is a failure. */
#pragma once
#include "core/sync/pace.h"
#include "daemon/source/source.h"

extern const struct pace_rules device_pace, pipe_pace;

/* Takes over the source. NULL for NULL. */
struct source *paced_open(struct source *inner, struct pace_rules rules);
