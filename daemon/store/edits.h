/* Users' edits of a dictionary and of its calls, and what they amount to. */
#pragma once
#include "daemon/store/transaction.h"

/* All that a curation is derived from. Edits of single calls are among the edits, to be undone. */
struct history {
    struct change *changes;
    size_t n_changes, changes_capacity;
    struct edit *edits;
    size_t n_edits, edits_capacity;
    uint64_t last_edit_id;
};

void history_add_change(struct history *history, struct change change);
void history_add_edit(struct history *history, struct edit edit);
void history_free(struct history *history);

void transaction_add_edit(struct transaction *transaction, const char *id, const struct edit *edit,
                          double time_s);
void transaction_add_undo(struct transaction *transaction, const char *id, const struct edit *edit);
void transaction_add_curation(struct transaction *transaction, const char *id,
                              const struct curation *curation);

/* Failures stick to the database. */
struct history stored_history(struct database *database, const char *id);

/* Even if it has been undone. Its id is 0 if there is none. */
struct edit stored_edit(struct database *database, const char *id, uint64_t edit);

/* NO_LABEL if no type has it. */
int stored_label_of_name(struct database *database, const char *id, const char *name);
