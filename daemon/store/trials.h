/* Trials and time marks. Failures of reading stick to the database. */
#pragma once
#include "daemon/store/transaction.h"
#include "proto/rows.h"

/* Replaces the cage's trial of the same start. */
void transaction_add_trial(struct transaction *transaction, const struct trial *trial);
/* Ends the trial that is running in that cage, if one is. */
void transaction_end_trial(struct transaction *transaction, const char *cage, double time_s);
void transaction_add_mark(struct transaction *transaction, const struct mark *mark);

bool stored_has_cage(struct database *database, const char *cage);
bool stored_has_running_trial(struct database *database, const char *cage);

/* What to select for row_trial and row_mark, whose texts are good until the next row. */
#define TRIAL_COLUMNS_SQL "cage, name, from_time, to_time, metadata"
#define MARK_COLUMNS_SQL "cage, text, time"
struct trial row_trial(sqlite3_stmt *row);
struct mark row_mark(sqlite3_stmt *row);

void stored_trials(struct database *database, void (*visit)(void *user, const struct trial *trial),
                   void *user);
void stored_marks(struct database *database, void (*visit)(void *user, const struct mark *mark),
                  void *user);
