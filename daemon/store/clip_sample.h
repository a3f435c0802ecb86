/* What a store tells of the audio beside it, and of how fast both grow. */
#pragma once
#include "config/config.h"
#include "daemon/store/database.h"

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
