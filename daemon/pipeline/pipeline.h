/* What all cages share. There is one pipeline for live audio and for files: live, its slow parts
 * run on threads and never hold up capture, while on files they run in turn and the same input
 * gives the same output. */
#pragma once
#include "daemon/pipeline/learner.h"
#include "daemon/pipeline/library.h"
#include "daemon/pipeline/mapper.h"
#include "daemon/store/archive.h"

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
};

/* `store_id` is for a new store; NULL for a random one. */
struct pipeline *pipeline_open(const struct config *config, const char *folder,
                               const char *store_id, enum pace pace, struct outlet outlet,
                               struct error *error);

/* After its cages are gone. Returns false if something could not be saved. Accepts NULL. */
bool pipeline_close(struct pipeline *pipeline, struct error *error);

/* A connection that sees everything saved so far, if the disk is well. The caller closes it. */
struct database *pipeline_read(struct pipeline *pipeline, struct error *error);

/* Of the store and the audio. Writes what the store said, if anything. */
enum health pipeline_disk_health(struct pipeline *pipeline, struct error *cause);
bool pipeline_is_hung(const struct pipeline *pipeline);

/* For a pipeline whose events go nowhere. */
extern const struct outlet no_outlet;
