/* Calls in the store. Failures of reading stick to the database. */
#pragma once
#include "daemon/store/transaction.h"
#include "proto/request.h"

/* The transaction announces this call, or the correction that drew it. */
void transaction_add_call(struct transaction *transaction, const struct call_row *call,
                          const struct patch *patch);
void transaction_add_relabelling(struct transaction *transaction, uint64_t call,
                                 const struct labelling *labelling, bool renames);
void transaction_add_interference(struct transaction *transaction, const struct false_call *call);

/* The call is good only meanwhile. */
typedef void stored_call_fn(void *user, const struct stored_call *call);

/* Returns whether there is such a call. */
bool stored_call(struct database *database, uint64_t call, stored_call_fn *visit, void *user);

/* Whether the call's clip was written by a release that did not sign its clips. */
bool stored_has_unsigned_clip(struct database *database, uint64_t call);
/* How long before its call a clip of that many frames begins. NaN if that is not known. */
double stored_clip_lead_s(struct database *database, uint64_t call, size_t n_frames);

/* What to select for row_visit_call, from labelled_calls as `calls` with these joins. Never freed.
 */
const char *call_columns_sql(void);
#define CALL_JOINS_SQL "CROSS JOIN contours USING (call) LEFT JOIN remote_cages USING (cage) "
/* For a row that starts with those columns. */
void row_visit_call(sqlite3_stmt *row, stored_call_fn *visit, void *user);

/* Of the calls after this event that would count if their time had been listened to. */
size_t stored_gap_call_count(struct database *database, uint64_t after_seq);
/* The types, of all dictionaries, that have a call that counts. */
size_t stored_type_count(struct database *database);
uint64_t stored_call_count(struct database *database, const char *dictionary);
enum {
    USUAL_BOUT_GAP_MS = 250,
};

/* As a JSON list of {from, to, count}, the commonest changes of type within bouts among the latest
 * calls. The caller frees it. */
char *stored_steps(struct database *database, const char *dictionary, size_t max_steps);
