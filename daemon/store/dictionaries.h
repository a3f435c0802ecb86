/* Dictionaries in the store: their versions, family trees, edits, samples and examples. */
#pragma once
#include "core/dictionary/curation.h"
#include "core/dictionary/training_set.h"
#include "daemon/store/transaction.h"

struct dictionary_identity {
    char id[DICTIONARY_ID_BYTES], name[DICTIONARY_ID_BYTES];
    enum preset preset;
    bool imported;
};

/* By id or name. Empty text names any. */
bool identity_is_named(const struct dictionary_identity *identity, const char *wanted);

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

void transaction_add_identity(struct transaction *transaction,
                              const struct dictionary_identity *identity);
/* The record has the version's event. */
void transaction_add_version(struct transaction *transaction, const struct dictionary *dictionary,
                             enum preset preset, double time_s);
/* Notes which calls were learned from, and picks examples for the types that lack them. */
void transaction_add_training_set(struct transaction *transaction,
                                  const struct dictionary *dictionary,
                                  const struct training_set *training_set);
/* Drops the versions and the edits of types so far, of a dictionary whose hub keeps them. */
void transaction_add_forgetting(struct transaction *transaction, const char *id);
/* Notes that cages of this name label with it, and gives it their calls that have no dictionary. */
void transaction_add_hub_dictionary(struct transaction *transaction,
                                    const struct dictionary_identity *identity);
void transaction_add_edit(struct transaction *transaction, const char *id, const struct edit *edit,
                          double time_s);
void transaction_add_undo(struct transaction *transaction, const char *id, const struct edit *edit);
void transaction_add_curation(struct transaction *transaction, const char *id,
                              const struct curation *curation);

/* The caller frees them. */
struct dictionary_identity *stored_identities(struct database *database, size_t *count);
/* NULL if there is no version yet. */
struct dictionary *stored_dictionary(struct database *database, const char *id);
struct history stored_history(struct database *database, const char *id);

/* Adds the calls that the last version was learned from. */
void stored_learned_training_set(struct database *database, const char *id,
                                 struct training_set *training_set);

/* Adds those, and the calls since up to `last_call`, at most `max` of them.
 * Returns how many came since. Their verdicts are left empty. */
size_t stored_training_set(struct database *database, const char *id, uint64_t last_call,
                           size_t max, struct training_set *training_set);

/* Adds at most `max` of the dictionary's calls, spread evenly over all of them. */
void stored_even_training_set(struct database *database, const char *id, size_t max,
                              struct training_set *training_set);
