/* What the parts of analysis.h share. */
#pragma once
#include "daemon/analysis/analysis.h"
#include "daemon/analysis/file_cages.h"
#include "daemon/analysis/known_files.h"

struct analysis {
    const struct analysis_plan *plan;
    struct cage_config cage; /* Every cage of the files has these settings. */
    struct reading_options reading;
    struct paths files;
    struct known_file *known; /* one for each */
    struct sheet *sheet;      /* may be NULL */
    struct annotation_tables tables;
    struct results results;

    /* Of the result that is added to or replaced. */
    struct stored_recordings earlier;
    char *earlier_names;       /* of its types; see stored_type_names */
    struct database *replaced; /* NULL unless it is replaced, and has a user's work */
};

/* In earlier_result.c. */
bool analysis_open_results(struct analysis *analysis, struct error *error);
/* Drops what an interrupted run has left of a file. */
bool analysis_take_up(const struct analysis *analysis, struct store *store, struct error *error);

/* In reading_files.c. */
bool analysis_read_files(const struct analysis *analysis, struct file_cages *cages,
                         struct analysis_summary *summary, struct error *error);
