/* How far the stored calls have followed their dictionary's versions and its named examples.
 * Failures of reading stick to the database. */
#pragma once

#include "core/dictionary/dictionary.h"
#include "daemon/store/transaction.h"

/* The version's labels as a JSON list, in rising order. The caller frees it. */
char *labels_json(const struct dictionary *dictionary);

bool stored_labels_are_behind(struct database *database, const struct dictionary *newest);
/* Once every call has been labelled by this version. */
void transaction_note_labelled(struct transaction *transaction, const struct dictionary *version);
/* Moves calls that a user has put in a type that has ended to a type that descends from it. */
void transaction_follow_user_labels(struct transaction *transaction, const char *id);
/* Marks the rows of the table `types` whose labels this version does not have. */
void transaction_note_ended_types(struct transaction *transaction,
                                  const struct dictionary *version);

/* A text that differs whenever the examples do. The caller frees it. NULL if there are none. */
char *stored_examples_text(struct database *database, const char *id);
bool stored_names_are_behind(struct database *database, const char *id);
/* Whether any spread names of its calls are from an earlier release, which had another method. The
 * upgrade leaves those as they are. */
bool stored_names_are_earlier(struct database *database, const char *id);
void transaction_note_names_spread(struct transaction *transaction, const char *id,
                                   const char *examples_text);

/* For when calls are added that neither the labelling nor the spreading has seen. */
void transaction_note_calls_added(struct transaction *transaction);
