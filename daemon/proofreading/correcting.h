/* Turns what a user asks of a recording's calls into a change of the log, and applies it. See
 * applying.h for the threads. Whether they succeed or not, free the calls of `done` afterwards. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/store/changes.h"

/* With any `calls`, the correction is made to each of those, as one action. It is then refused
 * unless all are possible, and `done` tells of the last. */
bool correct(struct engine *engine, struct database *database, struct wanted_correction wanted,
             const uint64_t *calls, size_t n_calls, const char *author, struct correction *done,
             struct refusal *refusal);

/* Undoes the action that this change of a recording is of, or redoes it if it is undone. */
bool correction_reverse(struct engine *engine, struct database *database,
                        const struct user_change *change, const char *author,
                        struct correction *done, size_t *n_changes, struct refusal *refusal);
