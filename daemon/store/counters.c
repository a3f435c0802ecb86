#include "daemon/store/counters.h"

#include "proto/json.h"

#include <math.h>

enum {
    RESERVED_CALLS = 100000,
    RESERVED_RECORDINGS = 1000,
    SHIFT_DECIMALS = 2, /* coarser than the error of reading two clocks */
};

/* NaN if there is none. */
static double read_number(struct database *database, const char *key)
{
    return database_number(database, "SELECT value FROM meta WHERE key = ?", VALUES(TEXT(key)));
}

static char *make_id(const char *wanted)
{
    uint32_t bits;
    sqlite3_randomness(sizeof bits, &bits);
    return wanted ? memory_text(wanted) : memory_format("%08x", bits);
}

char *stored_store_id(struct database *database)
{
    return database_text(database, "SELECT value FROM meta WHERE key = 'store'", NO_VALUES);
}

void counters_load(struct counters *counters, struct database *database, const char *new_id,
                   const struct clock *clock)
{
    char *id = stored_store_id(database);
    counters->store_id = id ? id : make_id(new_id);
    counters->next_call = (uint64_t)fmax(1, read_number(database, "next_call"));
    counters->next_recording = (uint64_t)fmax(1, read_number(database, "next_recording"));
    counters->next_change =
        1 + database_whole(database, "SELECT max(change) FROM changes", NO_VALUES);
    counters->clock = clock;
    if (!clock)
        return;
    /* If it is now earlier than at the last commit, the clock was set back in between. */
    double set_back_s = fmax(0, read_number(database, "clock_time") - clock_wall_s(clock));
    double shift_s = read_number(database, "clock_shift_s");
    counters->unshifted_offset_s =
        clock_wall_offset_s(clock) +
        rounded(isnan(shift_s) ? 0 : shift_s + set_back_s, SHIFT_DECIMALS);
}

double counters_clock_shift_s(const struct counters *counters)
{
    if (!counters->clock)
        return 0;
    return rounded(counters->unshifted_offset_s - clock_wall_offset_s(counters->clock),
                   SHIFT_DECIMALS);
}

void counters_write(const struct counters *counters, struct database *database, bool is_last)
{
    database_run(database,
                 "REPLACE INTO meta (key, value) "
                 "VALUES ('store', ?), ('next_call', ?), ('next_recording', ?)",
                 VALUES(TEXT(counters->store_id),
                        WHOLE(counters->next_call + (is_last ? 0 : RESERVED_CALLS)),
                        WHOLE(counters->next_recording + (is_last ? 0 : RESERVED_RECORDINGS))));
    if (counters->clock)
        database_run(
            database,
            "REPLACE INTO meta (key, value) VALUES ('clock_time', ?), ('clock_shift_s', ?)",
            VALUES(REAL(clock_wall_s(counters->clock)), REAL(counters_clock_shift_s(counters))));
}
