/* A whole run of analyze: sound files in, and a folder with a store, clips and calls.csv out. A
 * merge is the same run, but takes its calls from other results. */
#pragma once
#include "daemon/analysis/file_reader.h"
#include "daemon/analysis/results.h"
#include "daemon/audio/audio_writer.h"

struct analysis_plan {
    const struct config *config;
    const char *folder;
    char *const *inputs; /* These are files and folders. Without any, the result's own are read. */
    size_t n_inputs;
    bool is_merge; /* The inputs are results. */
    /* A merge is given these settings as "section.key=value", so its parts may differ in them. */
    const char *const *assignments;
    size_t n_assignments;
    const char *sheet_path;  /* may be NULL */
    const char *stream_name; /* It is what the input "-" is called. */
    cJSON *options;          /* the whole plan of plan.h, which `config` has been made from */
    const cJSON *given;      /* those of its options that this run was given */
    bool keeps_plan;         /* and so reads each file as the earlier result did */
    enum earlier_result earlier;
    size_t n_jobs, n_cores;
    struct event_sink sink;    /* if it publishes, events are made as the socket would carry them */
    struct progress *progress; /* in bytes of the files */
};

struct analysis_summary {
    size_t n_read, n_unread; /* files; why each of the latter is, has been logged */
    size_t n_known;          /* files that the result had already */
    double audio_s;
    double masked_s, faulty_s; /* of that, not listened to: for noise, and for any other reason */
    double skipped_s;          /* besides it, by recorders */
    size_t n_guessed_starts, n_lost_zones, n_with_keys;
    size_t n_notices;                                      /* This run has added them. */
    size_t n_calls, n_overheard, n_pulses, n_interference; /* the last three of this run */
    size_t n_in_gaps; /* calls that do not count, since their time was not listened to */
    struct audio_losses clips;
    size_t n_dictionaries, n_types;
    bool is_provisional;
};

struct analysis;

/* Checks the plan, which is borrowed, and the folder. NULL on failure. */
struct analysis *analysis_prepare(const struct analysis_plan *plan, struct error *error);
void analysis_destroy(struct analysis *analysis);

/* A file that cannot be read is no failure, unless an earlier result would go for it. */
bool analysis_run(struct analysis *analysis, struct analysis_summary *summary, struct error *error);
