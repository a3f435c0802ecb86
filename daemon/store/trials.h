/* Trials, time marks and pauses. Failures of reading stick to the database. */
#pragma once
#include "daemon/store/transaction.h"
#include "proto/rows.h"

/* Replaces the cage's trial of the same start. */
void transaction_add_trial(struct transaction *transaction, const struct trial *trial);
/* Changes the trial of this id. If its start ended the trial before it, that end moves with it. */
void transaction_edit_trial(struct transaction *transaction, const struct trial *trial);
/* Sets these keys, given as JSON, in the cage's other trials that have this one's animal. A key
 * whose value is null is taken away. It must come before any change to this trial. */
void transaction_amend_trials_of_animal(struct transaction *transaction, uint64_t trial,
                                        const char *keys);
/* Returns how many trials that would change. */
uint64_t stored_other_trials_of_animal(struct database *database, uint64_t trial, const char *keys);
/* Removes the cage's trial of this start. If it has an id and is running, then the trial that its
 * start ended runs on. */
void transaction_remove_trial(struct transaction *transaction, const struct trial *trial);
/* Ends the trial that is running in that cage, if one is. */
void transaction_end_trial(struct transaction *transaction, const char *cage, double time_s,
                           double shift_s);
#define NEXT_MARK_SQL                                                                              \
    "1 + max((SELECT coalesce(max(mark), 0) FROM marks), "                                         \
    "(SELECT coalesce(max(mark), 0) FROM removed_marks))"
/* Gives it an id that no mark has had. */
void transaction_add_mark(struct transaction *transaction, const struct mark *mark);
/* By its id; or, if it has none, one with its cage, time and text. */
void transaction_remove_mark(struct transaction *transaction, const struct mark *mark);

bool stored_has_cage(struct database *database, const char *cage);
/* The shift of the clock that another host's cage was last heard with. NaN for any other cage. */
double stored_remote_shift_s(struct database *database, const char *cage);
bool stored_has_mark(struct database *database, uint64_t mark);
/* Of the newest with this cage, time and text; or 0. */
uint64_t stored_mark_id(struct database *database, const struct mark *mark);
/* Returns the keys of the cage's latest trial as JSON, which the caller frees; or NULL. */
char *stored_latest_keys(struct database *database, const char *cage);
/* Returns NaN if no trial is running. */
double stored_running_trial_from_s(struct database *database, const char *cage);
/* The trial's texts are good until the database is checked. */
bool stored_trial(struct database *database, uint64_t id, struct trial *trial);
/* Likewise finds a trial of the same cage that this new or changed one would overlap. The one whose
 * end is set by its start is not in the way. */
bool stored_trial_in_the_way(struct database *database, const struct trial *trial,
                             struct trial *other);

/* What to select for row_trial and row_mark, whose texts are good until the next row. */
#define TRIAL_COLUMNS_SQL                                                                          \
    "cage, name, from_time, to_time, metadata, from_shift_s, to_shift_s, trial"
#define MARK_COLUMNS_SQL "cage, text, time, mark"
struct trial row_trial(sqlite3_stmt *row);
struct mark row_mark(sqlite3_stmt *row);

/* Both visit those that touch this span, of the cage unless that is NULL or empty. Of marks, only
 * the latest `limit` are visited. */
void stored_trials(struct database *database, const char *cage, double from_s, double to_s,
                   void (*visit)(void *user, const struct trial *trial), void *user);
void stored_marks(struct database *database, const char *cage, double from_s, double to_s,
                  size_t limit, void (*visit)(void *user, const struct mark *mark), void *user);

struct pause {
    struct cage_id cage;
    double from_time_s, to_time_s;
};

/* Replaces the cage's pause of the same start. */
void transaction_set_pause(struct transaction *transaction, const struct pause *pause);
/* In the order in which they began. */
void stored_pauses(struct database *database, void (*visit)(void *user, const struct pause *pause),
                   void *user);
