/* Rows of the store, other than calls, that leave it in replies or go to a hub. Texts are borrowed.
 * Times named *_time_s count from 1970, and the others from the start of the recording. */
#pragma once
#include "config/presets.h"
#include "core/channel_set.h"

#include <stdint.h>

/* One opening of a cage's source, or one animal's channels of a file. */
struct recording {
    uint64_t id;
    const char *cage, *source;
    int channel;          /* the first */
    channel_set channels; /* may be 0 if it has one */
    uint32_t rate_hz;
    enum preset preset;
    const char *dictionary; /* its id; may be NULL */
    double start_time_s;
    const char *start_from;          /* of a file; otherwise NULL */
    double length_s;                 /* of a file, if it is known; otherwise 0 */
    const char *path;                /* of a file, from the root; otherwise NULL */
    uint64_t fingerprint;            /* of a file; otherwise 0 */
    uint32_t header_rate_hz;         /* of a file; otherwise 0 */
    const char *skips;               /* of a file, from timeline_write_skips; may be NULL */
    const char *settings, *metadata; /* JSON; the second may be NULL */
    const char *squeakd;             /* the version that made it */
    uint64_t origin;                 /* its id on another host, or 0 */
};

/* A stretch of a recording in which a call would have been heard. */
struct listening {
    uint64_t recording;
    double from_s, to_s, from_time_s, to_time_s;
    double shift_s; /* of the clock; see store_clock_shift_s */
};

/* How faint a call could be heard in up to a minute of a recording. */
struct sensitivity {
    uint64_t recording;
    double from_s, to_s, faintest_dbfs;
};

struct trial {
    uint64_t id; /* 0 until it is stored */
    const char *cage, *name;
    double from_time_s, to_time_s; /* NaN while it runs */
    double from_shift_s, to_shift_s;
    const char *metadata; /* JSON */
};

struct mark {
    uint64_t id; /* 0 until it is stored */
    const char *cage, *text;
    double time_s;
};

/* All that a store has of one cage. */
struct cage_summary {
    const char *cage, *preset;
    const char *host, *dictionary; /* may be NULL */
    uint64_t n_calls;
    double listened_s, from_time_s, to_time_s;
    bool has_guessed_times; /* for some of its files */
};

/* Of one cage, in the bin of time that starts then. */
struct activity_count {
    double bin_time_s;
    int label;
    uint64_t n_calls;
};

struct activity_listened {
    double bin_time_s, listened_s;
};

/* One link of a dictionary's family tree. */
struct lineage_link {
    int version, from_label, to_label;
    const char *change;
    double time_s; /* since when the calls of a split have been apart; NaN if that is not known */
};
