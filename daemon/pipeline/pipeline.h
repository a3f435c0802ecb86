/* What all cages share. There is one pipeline for live audio and for files: live, its slow parts
 * run on threads and never hold up capture, while on files they run in turn and the same input
 * gives the same output. */
#pragma once
#include "daemon/pipeline/following.h"
#include "daemon/pipeline/learner.h"
#include "daemon/pipeline/mapper.h"
#include "daemon/store/archive.h"

#include <pthread.h>

enum pace {
    PACE_LIVE,
    PACE_FILES,
    PACE_FILES_UNWATCHED, /* nobody follows the events, so no map or dictionary is made on the way
                           */
};

struct pipeline {
    const struct config *config; /* borrowed; its cages are not used */
    enum pace pace;
    struct outlet outlet;
    struct store *store;
    struct library *library;
    struct archive *archive;
    struct learner *learner; /* may be NULL */
    struct mapper *mapper;   /* may be NULL */
    atomic_bool is_stopping; /* long jobs give up */
    struct following *_Atomic followings;
    pthread_mutex_t joining_lock;
};

/* A cage's part in the pipeline, which lasts as long as that does. Any of them may be NULL. */
struct membership {
    struct lexicon *lexicon;
    struct following *following; /* in place of the lexicon */
    struct course *course;
    struct lane *lane;
};

/* `store_id` is for a new store; NULL for a random one. */
struct pipeline *pipeline_open(const struct config *config, const char *folder,
                               const char *store_id, enum pace pace, struct outlet outlet,
                               struct error *error);

/* After its cages are gone. Returns false if something could not be saved. Accepts NULL. */
bool pipeline_close(struct pipeline *pipeline, struct error *error);

bool pipeline_join(struct pipeline *pipeline, const struct cage_config *cage,
                   struct membership *membership, struct error *error);
/* NULL if there is none, or none yet. Any thread. */
struct lexicon *membership_lexicon(const struct membership *membership);
/* Hands a labelled call to the learner and the map. */
void membership_share(const struct membership *membership, const struct heard_call *heard);

/* A connection that sees everything saved so far, if the disk is well. The caller closes it. */
struct database *pipeline_read(struct pipeline *pipeline, struct error *error);

/* Of the store and the audio. Writes what the store said, if anything. */
enum health pipeline_disk_health(struct pipeline *pipeline, struct error *cause);
bool pipeline_is_hung(const struct pipeline *pipeline);

/* For a pipeline whose events go nowhere. */
extern const struct outlet no_outlet;
