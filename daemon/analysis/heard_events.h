/* What channels have heard in a file, kept so that it can be told to the cage later, on another
 * thread. That lets files be searched side by side, and still be numbered and labelled in order. */
#pragma once
#include "daemon/analysis/animal_dictionaries.h"
#include "daemon/system/progress.h"

struct heard_event;

/* Starts as all zeros. */
struct heard_events {
    struct heard_event *items;
    size_t n, capacity;
    size_t bytes;     /* of memory */
    uint64_t n_calls; /* in the file, also in what has been taken away */
};

/* One of the recordings of a file, which are searched side by side. */
struct heard_recording {
    struct heard_events *events;
    size_t index;
};

/* For a channel group, between an opening and an end. */
struct channel_listener heard_events_listener(struct heard_recording *recording);
struct chunk_sink heard_events_sink(struct heard_events *events);

/* Takes over its path, its segments and its list of names. They last until the end has been told.
 * A file's recordings are opened in order. */
void heard_events_add_opening(const struct heard_recording *recording,
                              const struct opening *opening);
void heard_events_add_end(const struct heard_recording *recording, struct moment end);
void heard_events_add_progress(struct heard_events *events, uint64_t amount);
/* Takes over the text. */
void heard_events_add_warning(struct heard_events *events, char *text);

/* Moves all so far into a list of their own. */
struct heard_events *heard_events_take(struct heard_events *events);
void heard_events_destroy(void *taken);

/* Starts as all zeros, but for the first two. */
struct telling {
    struct cage *cage;
    struct progress *progress;
    struct animal_dictionaries dictionaries;
    struct told_recording {
        struct cage *cage; /* or its twin */
        struct opening *opening;
        struct channel_listener listener;
    } recordings[MAX_CHANNELS];
    uint64_t *ids; /* of the file's calls */
    size_t n_ids, capacity;
};

/* Frees them. After a failure nothing more may be told. */
bool telling_tell(struct telling *telling, struct heard_events *taken, struct error *error);
/* Once no channel is open any more. */
void telling_free(struct telling *telling);
