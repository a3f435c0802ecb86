/* Reads what triggers have decided, and when their outputs played. Failures stick to the database.
 */
#pragma once
#include "daemon/store/transaction.h"
#include "proto/request.h"
#include "proto/rows.h"

/* A query selects these from decisions for row_decision. */
#define DECISION_COLUMNS_SQL                                                                       \
    "cage, trigger, rule, recording, call, onset_s, fired_s, time, outcome, pitch_hz, "            \
    "level_dbfs, min_hz, max_hz, label, name, confidence, output, delivery, delay_ms, retracted"
enum {
    N_DECISION_COLUMNS_SQL = 20,
};

struct decision row_decision(struct database *database, sqlite3_stmt *row);

typedef void decision_fn(void *user, const struct decision *decision);

/* Counts those that were made in the span, and stops at the limit. */
size_t stored_decision_count(struct database *database, uint64_t recording, struct interval span,
                             size_t limit);

/* These two visit in order of time. */
void stored_decisions_in(struct database *database, uint64_t recording, struct interval span,
                         size_t limit, decision_fn *visit, void *user);
void stored_decisions_of_call(struct database *database, uint64_t call, decision_fn *visit,
                              void *user);

/* Finds the nearest after the start of the query's span, or before it, in that recording or another
 * of its cage. Returns whether there is one. */
bool stored_next_decision(struct database *database, const struct stretch_query *query,
                          struct decision *decision);

/* Returns the gaps of reason playback that reach into the span, as times in the recording. The
 * caller frees the items. */
struct intervals stored_playbacks(struct database *database, uint64_t recording,
                                  struct interval span, size_t limit);

/* Visits the time that playback took from a cage in each quarter of an hour. */
void stored_activity_playback(struct database *database, const struct call_query *query,
                              void (*visit)(void *user, const struct activity_listened *played),
                              void *user);
