/* Corrections in the store, and the order in which they and edits are undone. Failures of reading
 * stick to the database. */
#pragma once
#include "daemon/store/transaction.h"

/* After the calls that it adds. Each announces it. */
void transaction_add_correction(struct transaction *transaction,
                                const struct correction *correction, double time_s);
/* It has been undone, or redone. */
void transaction_update_correction(struct transaction *transaction,
                                   const struct correction *correction, double time_s);
void transaction_set_checked(struct transaction *transaction, uint64_t recording,
                             const struct intervals *checked);
void transaction_add_earlier_rejections(struct transaction *transaction, uint64_t recording,
                                        const struct intervals *calls);
/* Works out what edits and corrections amount to for this call. */
void transaction_refresh_call(struct transaction *transaction, uint64_t call);

uint64_t stored_next_correction_id(struct database *database);
/* The caller frees it. */
struct correction stored_correction(struct database *database, uint64_t id);
/* What is checked in its recording once this check or uncheck is saved, as it is, undone or not.
 * The caller frees the items. */
struct intervals stored_checked_with(struct database *database,
                                     const struct correction *correction);

/* An edit or a correction; neither if both numbers are 0. */
struct user_change {
    char dictionary[DICTIONARY_ID_BYTES];
    uint64_t edit, correction;
};

/* Only one dictionary's edits, or one recording's corrections; or with NULL and 0, all. */
struct change_scope {
    const char *dictionary;
    uint64_t recording;
};

struct user_change stored_undoable(struct database *database, struct change_scope scope);
struct user_change stored_redoable(struct database *database, struct change_scope scope);
void transaction_note_undone(struct transaction *transaction, const struct user_change *change);
void transaction_note_redone(struct transaction *transaction, const struct user_change *change);
/* After a new change of a dictionary or a recording, nothing of that can be redone. */
void transaction_forget_undone(struct transaction *transaction, struct change_scope scope);
