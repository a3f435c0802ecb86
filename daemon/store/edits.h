/* The effects of the log on a dictionary's types, and what they amount to. Failures of reading
 * stick to the database. */
#pragma once

#include "core/dictionary/curation.h"
#include "core/dictionary/naming.h"
#include "daemon/store/transaction.h"

/* All that a curation is derived from. An edit's id is that of its change in the log. */
struct history {
    struct change *changes;
    size_t n_changes, changes_capacity;
    struct edit *edits; /* those that stand, in order of id */
    size_t n_edits, edits_capacity;
};

void history_add_change(struct history *history, struct change change);
void history_add_edit(struct history *history, struct edit edit);
void history_remove_edits(struct history *history, uint64_t change);
void history_free(struct history *history);

/* After its change. */
void transaction_add_edit(struct transaction *transaction, const char *id, const struct edit *edit);
/* `newest` may be NULL. */
void transaction_add_curation(struct transaction *transaction, const char *id,
                              const struct curation *curation, const struct dictionary *newest);

/* Adds the rows of a query for the change, action, label, target and name. */
void history_read_edits(struct history *history, struct database *database, const char *sql,
                        struct values values);

struct history stored_history(struct database *database, const char *id);
/* Adds the edits of one change, whether it stands or not. */
void stored_edits_of(struct database *database, uint64_t change, struct history *history);

/* The names that the types in use have, as a JSON list. The caller frees it. */
char *stored_type_names(struct database *database);
/* Visits those of such a list, which may be NULL, that no type in use has any more. */
void stored_lost_type_names(struct database *database, const char *names,
                            void (*visit)(const char *name));

/* Selects the call and name of each example of the dictionary ?1. */
#define EXAMPLES_SQL                                                                               \
    "SELECT call, example_name FROM calls INDEXED BY examples_by_dictionary "                      \
    "WHERE dictionary = ?1 AND example_name NOT NULL AND superseded IS NULL "                      \
    "  AND user_rejected IS NOT 1 ORDER BY call"

struct examples {
    struct named_call *items;
    size_t n, capacity;
};
/* The calls that are examples of a name, in order and without patches. The caller frees them. */
struct examples stored_examples(struct database *database, const char *id);
