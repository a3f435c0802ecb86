/* A store, cut by the user's keys into the temporary tables of selection.sql. */
#pragma once
#include "config/config.h"
#include "daemon/store/database.h"
#include "daemon/system/embedded.h"

/* selection.sql and figures.sql. */
extern const struct embedded_file study_files[];

struct selection {
    const char *group_key, *animal_key; /* may be NULL */
    const char *where;                  /* "key=value,...", or NULL */
    double since_s, until_s;
    int lights_on_min, lights_off_min;
    double bout_gap_ms; /* 0 for an export, which has no bouts or animals */
};

struct study {
    const struct config *config;
    const char *store_folder, *out_folder;
    struct database *database;
    struct selection selection;
};

/* From here on the database shows the store as it was at this moment. Fails for a key that nothing
 * has, and for a cut that leaves no time. */
bool study_make_selection(struct study *study, struct error *error);

/* Writes a query as a CSV file in the output folder. `sql` must outlive the database. */
bool study_write_csv(struct study *study, const char *name, const char *sql, struct error *error);
