/* What a store tells of the audio beside it, and of how fast both grow. */
#pragma once
#include "config/config.h"
#include "daemon/store/database.h"

/* Where a call belongs in the sample of clips, as hashes. Files count as different cages if their
 * channel, or the cage or animal in their sheet, differs. A day is a local one, and a file without
 * a start time is a day of its own. Outliers are one type, as are rejected calls. Calls without a
 * label go by their shape. */
struct call_stratum {
    uint64_t cage, cage_day, cage_day_type;
    double time_s;
};

/* Fails, and leaves the stratum alone, for a call that is not saved or is superseded. */
bool stored_call_stratum(struct database *database, uint64_t call, struct call_stratum *stratum);
/* Of a type or of a notice. It is also true if the query fails. */
bool stored_clip_is_example(struct database *database, uint64_t call);
uint64_t stored_highest_call(struct database *database);

struct call_frames {
    uint64_t call, onset, offset;
};

/* Of the recording's calls that were best heard on this channel, in order. The caller frees them.
 */
struct call_frames *stored_call_frames(struct database *database, uint64_t recording, int channel,
                                       size_t *count);

struct call_place {
    uint64_t recording;
    int channel; /* The call was best heard on this one. */
    struct call_frames frames;
};

/* Returns false if there is no such call. */
bool stored_call_place(struct database *database, uint64_t call, struct call_place *found);

/* What a cage has lately done. */
struct cage_pace {
    char cage[CAGE_BYTES];
    bool is_own;    /* and not another host's, whose audio stays there */
    double rate_hz; /* the highest */
    double run_s;   /* from its first listening to its last, less any time without the daemon */
    double listened_s;
    double n_calls;
    double duration_ms; /* the mean of its latest calls; 0 if it made none */
};

/* Since that time, of the cages that are still in use. The caller frees them. */
struct cage_pace *stored_cage_paces(struct database *database, double since_s, size_t *count);

/* The size of the database, shared among its events, of which nearly all are calls. */
double stored_mb_per_event(struct database *database);
