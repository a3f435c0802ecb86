/* How far analyze has got with a store. Failures of reading stick to the database. */
#pragma once
#include "daemon/store/stretches.h"

/* From the first of these until the last, the result is unfinished. */
void transaction_note_files_done(struct transaction *transaction, size_t n_done, size_t n_files);
void transaction_note_finished(struct transaction *transaction, size_t n_unread_files);

/* Fails, and says what to do, if analyze has not finished. Warns if it could not read every file.
 */
bool stored_check_finished(struct database *database, const char *folder, struct error *error);
bool stored_is_unfinished(struct database *database);

/* Whether it has edits, trials or marks that analyze would not make again. */
bool stored_has_users_work(struct database *database);

/* A merge notes when it began. If the result holds nobody's work but that of its parts, the merge
 * also notes what that work is, once it has finished. */
void transaction_note_merge(struct transaction *transaction, double time_s);
void transaction_note_merged_work(struct transaction *transaction);
/* Returns NaN unless merge made the store. */
double stored_merge_time_s(struct database *database);
/* Returns the time of a user's latest change, or NaN. */
double stored_last_change_s(struct database *database);
/* Whether it has users' work that merging its parts again would not bring back. */
bool stored_has_own_work(struct database *database);

/* Even if files are being added to it now. */
bool stored_was_finished(struct database *database);

/* For a run that adds to a result: drops what an interrupted one has left of the file that it was
 * at. */
void transaction_take_up(struct transaction *transaction);
/* The last call before that file; UINT64_MAX if it has none. */
uint64_t stored_last_whole_call(struct database *database);

/* All but those of a file that an interrupted run was at. */
struct stored_recordings stored_whole_recordings(struct database *database);

/* The next two are for the recordings of the file that has just been read, before it is noted as
 * done. The first gives one of them the identity of this earlier recording, if it has that
 * recording's rate and channel. */
void transaction_inherit_audio(struct transaction *transaction,
                               const struct stored_recording *earlier);
/* The second gives the others one from their hash. A copy must not take that of its original. */
void transaction_identify_audio(struct transaction *transaction, const char *hash,
                                const char *stamp, struct sync_config sync, bool is_copy);
/* This gives those same recordings the earlier one's name for its file. */
void transaction_inherit_source(struct transaction *transaction,
                                const struct stored_recording *earlier);
/* Visits each file after this recording that has the audio of one before it. */
void stored_copies(struct database *database, uint64_t after_recording,
                   void (*visit)(const char *source, const char *original));

/* A JSON object of texts, for the caller to free; see analysis/plan.h. */
cJSON *stored_plan(struct database *database);
void transaction_set_plan(struct transaction *transaction, const cJSON *plan);

/* Those that the run is to read, as a JSON list; and those of them that an interrupted one has not.
 */
void transaction_note_files(struct transaction *transaction, const char *paths);
void stored_waiting_files(struct database *database, void (*visit)(void *user, const char *path),
                          void *user);
