/* Dictionaries in the store: their versions and family trees. Failures of reading stick to the
 * database. */
#pragma once
#include "daemon/store/transaction.h"
#include "proto/rows.h"

struct dictionary_identity {
    char id[DICTIONARY_ID_BYTES], name[DICTIONARY_ID_BYTES];
    enum preset preset;
    bool imported;
};

/* By id or name. Empty text names any. */
bool identity_is_named(const struct dictionary_identity *identity, const char *wanted);

void transaction_add_identity(struct transaction *transaction,
                              const struct dictionary_identity *identity);
/* The transaction announces this version. */
void transaction_add_version(struct transaction *transaction, const struct dictionary *dictionary,
                             enum preset preset, double time_s);
/* Drops the versions and the edits of types so far, of a dictionary whose hub keeps them. */
void transaction_drop_versions(struct transaction *transaction, const char *id);
/* Notes that cages of this name label with this dictionary of the hub's, and gives it their calls
 * that have none. */
void transaction_add_hub_dictionary(struct transaction *transaction,
                                    const struct dictionary_identity *identity);

/* The caller frees them. */
struct dictionary_identity *stored_identities(struct database *database, size_t *count);
/* By all its versions, readable or not. */
struct issued stored_issued(struct database *database, const char *id);
/* The newest version that is not damaged, or NULL. */
struct dictionary *stored_dictionary(struct database *database, const char *id);
/* The id of the hub's dictionary for cages of this name, which the caller frees; or NULL. */
char *stored_hub_dictionary(struct database *database, const char *name, enum preset preset);
void stored_lineage(struct database *database, const char *id,
                    void (*visit)(void *user, const struct lineage_link *link), void *user);
