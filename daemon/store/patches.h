/* Calls' patches in the store. Failures of reading stick to the database. */
#pragma once
#include "daemon/store/transaction.h"

void transaction_add_patch(struct transaction *transaction, uint64_t call,
                           const struct patch *patch);

/* What to select, from calls joined with patches, for row_patch. */
#define PATCH_COLUMNS_SQL "call, duration_ms, grid, cells, texture"
enum {
    N_PATCH_COLUMNS_SQL = 5,
};
struct texture row_texture(sqlite3_stmt *row, int column);
/* Reads a row that starts with those. */
bool row_patch(struct database *database, sqlite3_stmt *row, struct patch *patch);

/* Returns false if there is no such call. */
bool stored_patch(struct database *database, uint64_t call, struct patch *patch);

/* Returns the id of the call's dictionary, which the caller frees; or NULL if there is no such call
 * or it has none. */
char *stored_call_patch(struct database *database, uint64_t call, struct patch *patch);

/* 0 if it is only a guess, or there is no such call. */
double stored_call_time_s(struct database *database, uint64_t call);

struct stored_patch {
    uint64_t call;
    int label;
    double time_s;
    struct patch patch;
};

/* Reads a row that starts with PATCH_COLUMNS_SQL, the label and the time. */
bool row_stored_patch(struct database *database, sqlite3_stmt *row, struct stored_patch *call);

struct patch_query {
    const char *dictionary;
    int unless_version; /* leaves out the calls that this version has labelled; may be 0 */

    int grid_version;
    uint64_t after_call;
};

/* For each dictionary and day that has calls after this one, in order: the last `duration_ms` of
 * the cage's calls. A day is the sheet's, or else the local date if that is known. */
typedef void day_patch_fn(void *user, const struct stored_patch *call, bool begins_day,
                          bool begins_dictionary);
void stored_ends_of_days(struct database *database, const char *cage, uint64_t after_call,
                         double duration_ms, day_patch_fn *visit, void *user);

/* Writes the first that fit the query, in order of call, and returns how many. */
size_t stored_patches(struct database *database, const struct patch_query *query,
                      struct stored_patch *patches, size_t max_patches);
