/* Recordings, and the stretches of listening and the gaps that their time is divided into. */
#pragma once
#include "core/vocabulary.h"
#include "daemon/store/transaction.h"
#include "proto/rows.h"
#include "proto/timeline.h"

/* The animal that a row's column `metadata` names, in lower case; or NULL. */
#define ANIMAL_SQL "nullif(lower(coalesce(metadata ->> 'animal', metadata ->> 'animal_id')), '')"

void transaction_add_recording(struct transaction *transaction, const struct recording *recording);
/* Replaces the stretch of the same start. */
void transaction_add_listening(struct transaction *transaction, const struct listening *listening);
void transaction_add_sensitivity(struct transaction *transaction, const struct sensitivity *row);
/* Also makes the transaction announce it. */
void transaction_add_gap(struct transaction *transaction, const struct gap *gap);
/* Notes for good that this is a daemon's store, and not the output of analyze. */
void transaction_add_live_mark(struct transaction *transaction);

bool stored_is_live(struct database *database);

/* As JSON, those of the latest recording that was made here, and not relayed by another host. The
 * caller frees them. NULL if there is none. */
char *stored_latest_settings(struct database *database);

/* The time up to which the cage's listening and gaps are known; NaN for a new cage. */
double stored_cage_until_s(struct database *database, const char *cage);

/* The length of all gaps, or of those with this reason if it is not NULL. */
double stored_gaps_s(struct database *database, uint64_t after_seq, const char *reason);

/* Adds the sources, such as files, in which there is no call that is not rejected. */
void stored_sources_without_calls(struct database *database, struct vocabulary *sources);

/* Visits each file. A store of the first release tells the
 * length only by its listening, if there was no gap. */
void stored_source_timelines(struct database *database,
                             void (*visit)(void *user, const char *source, const char *path,
                                           struct timeline timeline),
                             void *user);

#define TIMELINE_COLUMNS "rate_hz, header_rate_hz, skips"
/* Reads those columns of a recording, which leave the length unknown. The caller frees the skips.
 */
struct timeline row_timeline(struct database *database, sqlite3_stmt *row, int first_column);

/* Reports damage if the column holds no preset's name. */
enum preset row_preset(struct database *database, sqlite3_stmt *row, int column);

/* That of the first recording whose key "animal" is this in lower case, or with empty text lacks
 * that key. The caller frees it. NULL if there is none. */
char *stored_dictionary_of_animal(struct database *database, const char *animal);
