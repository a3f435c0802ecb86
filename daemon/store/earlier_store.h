/* Takes users' work from earlier results into the store that is to replace or merge them. Failures
 * of reading stick to the databases. */
#pragma once

#include "daemon/store/changes.h"
#include "daemon/store/edits.h"
#include "daemon/store/merging.h"

/* Copies the log, the trials, and the dictionaries that the log speaks of, into an empty store. */
void transaction_copy_log(struct transaction *transaction, struct database *earlier);
/* Copies marks and clocks, once the recordings that they belong to are there. */
void transaction_copy_marks(struct transaction *transaction, struct database *earlier);
/* Drops the dictionaries that no recording has, with the changes of their types. */
void transaction_drop_unused_dictionaries(struct transaction *transaction);

/* The rest compare calls that lie at the same time of the same audio. They need these three first,
 * which write only to temporary tables of the new store's connection. */
void earlier_calls_begin(struct database *database);
/* `part` is NULL for a result that is replaced. Audio that has been loaded before is passed over.
 */
void earlier_calls_load(struct database *database, struct database *earlier,
                        const struct merged_part *part);
/* Call it again once the new types have been edited. */
void earlier_types_match(struct database *database);

/* Where calls now have another dictionary: the edits that give each of its types the name, the
 * merges and the rejection of the earlier type that most of its calls had. */
void earlier_type_edits(struct database *database, const char *dictionary, struct history *history);
/* The effects that give a call what its earlier type gave it, where its new type does not. Only
 * calls that a user has checked or vouched for get a name or a label so. */
void earlier_call_effects(struct database *database,
                          void (*visit)(void *user, uint64_t recording, struct effect effect),
                          void *user);
/* A sentence for each thing of the user's that the new store lacks. */
void earlier_losses(struct database *database, void (*visit)(const char *format, ...));
