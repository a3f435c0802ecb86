/* Carries out corrections. They are made by one thread at a time, which waits for the store to have
 * saved one before it makes the next. */
#pragma once
#include "daemon/proofreading/measuring.h"

/* Checks it and gives it to the store. Whether it succeeds or not, free `made` afterwards. */
bool correct(struct engine *engine, struct database *database,
             const struct wanted_correction *wanted, struct correction *made,
             struct refusal *refusal);

/* The same for one that has its action, its span and its effects on stored calls already. */
bool correction_save(struct engine *engine, struct database *database,
                     const struct stored_recording *recording, const struct drawn_call *drawn,
                     size_t n_drawn, struct correction *correction, struct refusal *refusal);

/* Undoes a stored one, or redoes it if it is undone. The caller frees the result. */
struct correction correction_reverse(struct engine *engine, struct database *database, uint64_t id);
