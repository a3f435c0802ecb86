/* What a store's writer counts on from one run to the next, in the table `meta`. Any thread may
 * read them or take an id. */
#pragma once
#include "daemon/store/database.h"
#include "daemon/system/clock.h"

struct counters {
    char *store_id;
    _Atomic uint64_t next_call, next_recording, next_change;
    const struct clock *clock; /* NULL if times do not come from it */
    double unshifted_offset_s; /* from the steady time to the wall time with no shift */
};

/* Returns NULL if the store has none yet. The caller frees it. */
char *stored_store_id(struct database *database);

/* `new_id` is for a store that has none yet; NULL for a random one. The caller frees store_id. */
void counters_load(struct counters *counters, struct database *database, const char *new_id,
                   const struct clock *clock);

/* Within a commit. Ids are given out before anything about them is saved, so all but the last
 * commit of a run reserve some. */
void counters_write(const struct counters *counters, struct database *database, bool is_last);

/* What to add to the wall time to undo every step of the clock since the store was made. */
double counters_clock_shift_s(const struct counters *counters);
