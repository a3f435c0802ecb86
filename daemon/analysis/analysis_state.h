/* What the parts of analysis.h share. */
#pragma once
#include "daemon/analysis/analysis.h"

struct analysis {
    const struct analysis_plan *plan;
    struct cage_config cage; /* all the files are one cage */
    struct paths files;
    struct sheet *sheet; /* may be NULL */
    struct annotation_tables tables;
    struct results results;
    struct stored_recordings earlier; /* of the result that is added to or replaced */
};

/* In earlier_result.c. Also chooses the cage's settings, which may be that result's. */
bool analysis_open_results(struct analysis *analysis, struct error *error);
/* Drops what an interrupted run has left of a file, and writes the recordings that then remain. */
bool analysis_take_up(const struct analysis *analysis, struct store *store,
                      struct stored_recordings *known, struct error *error);

/* In reading_files.c. */
bool analysis_read_files(const struct analysis *analysis, struct cage *cage,
                         struct analysis_summary *summary, struct error *error);
