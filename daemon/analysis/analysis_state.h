/* What the parts of analysis.h share. */
#pragma once
#include "daemon/analysis/analysis.h"
#include "daemon/analysis/file_cages.h"
#include "daemon/analysis/known_files.h"
#include "daemon/analysis/parts.h"

struct analysis {
    const struct analysis_plan *plan;
    struct cage_config cage; /* Every cage of the files has these settings. */
    struct reading_options reading;
    struct paths files;
    struct known_file *known; /* one for each */
    struct sheet *sheet;      /* may be NULL */
    struct annotation_tables tables;
    struct parts parts; /* A merge has these in place of files. */
    struct results results;

    /* Of the result that is added to or replaced. */
    struct stored_recordings earlier;
    char *earlier_id;
    char *earlier_names;       /* of its types; see stored_type_names */
    struct database *replaced; /* NULL unless it is replaced, and has a user's work */
};

/* Returns the settings that a recording of this run has, as JSON for the caller to free. */
char *analysis_settings(const struct analysis *analysis);

/* In earlier_result.c. */
bool analysis_open_results(struct analysis *analysis, struct error *error);
/* Drops what an interrupted run has left of a file. */
bool analysis_take_up(const struct analysis *analysis, struct store *store, struct error *error);

/* In reading_files.c. */
bool analysis_read_files(const struct analysis *analysis, struct file_cages *cages,
                         struct analysis_summary *summary, struct error *error);
/* Gives a stored recording the keys of its row, which may have none, and the cage that they name.
 * Returns false, and gives it nothing, if the row has another start. */
bool analysis_give_keys(struct file_cages *cages, const struct stored_recording *recording,
                        struct sheet_row row, struct transaction *transaction);
bool analysis_warn_of_copies(struct store *store, uint64_t after_recording, struct error *error);

/* In merging_parts.c, in the order of a merge. The first returns what begins the store. The second
 * fills that before the engine opens it, and the third gives each recording its cage and
 * dictionary.
 */
struct transaction *analysis_note_parts(const struct analysis *analysis);
bool analysis_copy_parts(const struct analysis *analysis, struct error *error);
bool analysis_place_parts(struct analysis *analysis, struct file_cages *cages,
                          struct analysis_summary *summary, struct error *error);
