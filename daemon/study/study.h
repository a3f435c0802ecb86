/* A store, divided by the user's keys into the temporary tables of selection.sql. */
#pragma once
#include "config/config.h"
#include "daemon/store/database.h"
#include "daemon/system/embedded.h"
#include "daemon/system/output_set.h"
#include "proto/json.h"

/* The scripts of this folder. */
extern const struct embedded_file study_files[];

struct selection {
    const char *group_key;          /* one, or two with a comma between; may be NULL */
    const char *animal_key, *order; /* may be NULL */
    double first_s;                 /* of each trial or file; 0 for all */
    const char *where;              /* "key=value,...", or NULL */
    double since_s, until_s;
    const char *sheet_path; /* may be NULL */
    int lights_on_min, lights_off_min;
    bool trusts_file_times;
    const char *around; /* the text of marks; may be NULL */
    double window_s;    /* to either side of those */
    double bout_gap_ms; /* 0 for an export, which has no bouts or animals */
};

/* One of the stores. Its calls and recordings have these added to their numbers. */
struct study_part {
    const char *folder;
    struct config *config; /* with the settings that its types and maps were made with */
    uint64_t calls_before, recordings_before;
};

struct study {
    struct study_part *parts;
    size_t n_parts;
    const char *out_folder;
    struct output_set *outputs; /* which go there */
    char written[TEXT_BYTES];   /* in words, for when they are in place */
    struct database *database;
    struct selection selection;
};

/* The time, unless it is only a guess. For a query that selects from recordings. */
#define KNOWN_SQL(time)                                                                            \
    "iif(start_from = 'modified' AND NOT (SELECT trusts_file_times FROM asked), NULL, " time ")"
#define ISO_SQL(time) "strftime('%Y-%m-%dT%H:%M:%fZ', " time ", 'unixepoch')"

/* Never a store's folder, and one that has files in it only if they may be replaced. */
bool study_check_out_folder(const char *folder, bool may_replace, struct error *error);

/* The caller has set all but the database. Close it whether it succeeds or not. */
bool study_open(struct study *study, struct error *error);
void study_close(struct study *study);

/* The store from which this recording came. */
const struct study_part *study_part_of(const struct study *study, double recording);

/* In merging.c. Adds the store of this part to the database, which is a temporary copy. */
bool study_merge_part(struct study *study, struct study_part *part, struct error *error);
/* In study_sheet.c. Adds the sheet's keys to the pieces. */
bool study_apply_sheet(struct study *study, struct error *error);

/* From here on the database shows the store as it was at this moment. Fails for a key that nothing
 * has, and for a selection that leaves no time. */
bool study_select(struct study *study, struct error *error);

/* A file of this name among the outputs. Closing keeps it only if the database has not failed. */
bool study_open_output(const struct study *study, const char *name, struct output *output,
                       struct error *error);
bool study_close_output(const struct study *study, struct output *output, struct error *error);

/* Writes a query as a CSV file in the output folder. `sql` must outlive the database. */
bool study_write_csv(struct study *study, const char *name, const char *sql, struct error *error);

/* Logs each sentence that the query gives, and keeps it for the report's page. */
void study_tell_omissions(struct database *database, void (*log)(const char *format, ...),
                          const char *sql);
