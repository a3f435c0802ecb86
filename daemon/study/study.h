/* What `report` and `export` share. Both take these steps:
 *
 *   1. study_open opens the store, or merges several into a temporary one.
 *   2. study_select cuts the time listened into pieces, and keeps those asked for in temp.chosen.
 *   3. report.c or export.c reads the calls in those pieces, and writes files.
 *
 * Failures of SQL stick to the database, and are noticed when an output is closed. */
#pragma once
#include "config/config.h"
#include "daemon/store/database.h"
#include "daemon/system/output_set.h"
#include "daemon/system/progress.h"
#include "proto/json.h"

enum {
    MAX_GROUP_KEYS = 4,
};

/* What the user asked for. Each text may be NULL. SQL finds most of this in temp.asked. */
struct selection {
    const char *where; /* "key=value,..." */
    double since_s, until_s;
    double first_s; /* how much of each trial or file to keep, or 0 for all */
    const char *sheet_path;
    struct lights lights; /* Its times are negative if they are not known. */
    bool trusts_file_times;

    /* Only a report sets the rest. */
    bool needs_animals;     /* leaves out time whose animal is not known */
    const char *group_keys; /* with commas between */
    const char *along_key, *block_key;
    double bin_s; /* of the time courses, or 0 to choose it */
    const char *animal_key, *order;
    const char *around; /* the text of marks */
    double window_s;    /* to either side of those marks */
    double bout_gap_ms;
};

/* Everything that differs between a daemon's store and a result of `analyze`. SQL finds these in
 * temp.asked too. */
struct study_rules {
    /* The user named the cages. So `cage` is a key of theirs, and tells animals apart. */
    bool has_named_cages;
    /* Recordings are put in order by the clock, and not by their numbers. */
    bool orders_by_clock;
    /* Each recording is a channel of one of the user's files, and is known by that file's name. */
    bool has_files;
};

/* One of the stores. Merging adds the two counts to the numbers of its calls and recordings. */
struct study_part {
    const char *folder;
    struct config *config; /* with the settings that its types and maps were made with */
    uint64_t calls_before, recordings_before;
};

struct study {
    /* The caller sets these. */
    struct study_part *parts;
    size_t n_parts;
    struct selection selection;
    const char *out_folder;
    struct output_set *outputs;
    struct progress *progress;

    struct database *database;
    const struct study_rules *rules;
    const char *call_condition; /* This SQL on labelled_calls says which calls were asked for. */
    double left_out_s;          /* the time that was asked for, but has no group or no animal */
    cJSON *omissions;           /* the sentences of study_tell_omissions */
    char written[TEXT_BYTES];   /* the outputs in words, to log once they are in place */
    char **kept_sql;
    size_t n_kept_sql, kept_sql_capacity;
};

/* SQL for a time, or NULL if that is only a guess. The query must select from `recordings`. */
#define KNOWN_SQL(time)                                                                            \
    "iif(start_from = 'modified' AND NOT (SELECT trusts_file_times FROM asked), NULL, " time ")"
/* SQL for "22_khz" or "50_khz", or NULL unless the call is a rat's. */
#define BAND_SQL "substr(rat_class, 1, 6)"
#define ISO_SQL(time) "strftime('%Y-%m-%dT%H:%M:%fZ', " time ", 'unixepoch')"

/* Refuses a store's folder, and a folder with files in it unless those may be replaced. */
bool study_check_out_folder(const char *folder, bool may_replace, struct error *error);

/* Call study_close afterwards, whether this succeeds or not. */
bool study_open(struct study *study, struct error *error);
void study_close(struct study *study);

/* In selection.c. From here on the database shows the store as it was at this moment. Fails for a
 * key that nothing has, and for a selection that leaves no time. */
bool study_select(struct study *study, struct error *error);

/* The rest is for the files of this folder. */

/* Two stores of one kind get the same pointer. */
const struct study_rules *study_rules_for(struct database *database);
/* In study_sheet.c. Adds the sheet's keys to temp.pieces. */
bool study_apply_sheet(struct study *study, struct error *error);

/* The store from which this recording came. */
const struct study_part *study_part_of(const struct study *study, double recording);

/* The text of a .sql file of this folder. */
const char *study_sql(const char *file);
/* Takes over allocated SQL until the study is closed, as database_query requires. */
const char *study_keep_sql(struct study *study, char *sql);

/* Logs each sentence that the query gives, and keeps it for the report's page. */
void study_tell_omissions(struct study *study, void (*log)(const char *format, ...),
                          const char *sql, struct values values);

/* Closing an output keeps it only if the database has not failed. */
bool study_open_output(const struct study *study, const char *name, struct output *output,
                       struct error *error);
bool study_close_output(const struct study *study, struct output *output, struct error *error);
/* Writes the rows of a query as an output. `sql` must outlive the database. */
bool study_write_csv(struct study *study, const char *name, const char *sql, struct error *error);
