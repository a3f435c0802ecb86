/* A dictionary through time: its newest version, and what users have decided about it. Every change
 * is saved and announced. Any thread may call these, and those of edits.h. */
#pragma once
#include "core/dictionary/learn.h"
#include "daemon/store/dictionaries.h"
#include "daemon/store/store.h"
#include "proto/dictionary_file.h"

struct live_dictionary;

/* Takes up what the database has of it, or with a NULL database begins empty. Failures stick to the
 * database. With a NULL store it can only be read. */
struct live_dictionary *live_dictionary_open(struct store *store, struct database *database,
                                             const struct dictionary_identity *identity);
void live_dictionary_destroy(struct live_dictionary *live);

const struct dictionary_identity *live_dictionary_identity(const struct live_dictionary *live);

/* Reading takes no lock, and so never waits for a change. */

/* NULL before the first version. The caller releases it. */
struct dictionary *live_dictionary_newest(struct live_dictionary *live);
bool live_dictionary_is_frozen(struct live_dictionary *live);
bool live_dictionary_has_examples(struct live_dictionary *live);
/* Above 0, and higher after every change. */
uint64_t live_dictionary_revision(const struct live_dictionary *live);

/* The time is when the call was heard, or 0 if that is not known or is now. */
struct labelling live_dictionary_label(struct live_dictionary *live, const struct patch *patch,
                                       double time_s);
/* Gives a call whose type is known otherwise that label, if the newest version has it. */
struct labelling live_dictionary_label_as(struct live_dictionary *live, int learned_label);
/* Turns each label into the one that its type is now announced as, or into NO_LABEL if the type has
 * ended. Returns the version that says so, or 0 if none can label. */
int live_dictionary_present_labels(struct live_dictionary *live, int *labels, size_t count);

/* The newest version as its event has it, and as a file. NULL before the first. */
cJSON *live_dictionary_describe(struct live_dictionary *live);
/* The extras may be NULL. */
char *live_dictionary_export(struct live_dictionary *live, const struct export_extras *extras);

/* These take the lock. */

struct issued live_dictionary_issued(struct live_dictionary *live);

/* For numbers that versions have used which this store has lost, as a backup has. Returns whether
 * they were news; the newest version is then issued again with numbers beyond them. */
bool live_dictionary_skip(struct live_dictionary *live, struct issued issued);

/* Makes one from elsewhere the newest version. */
void live_dictionary_adopt(struct live_dictionary *live, struct dictionary *dictionary);

/* Learns the next version, without the lock. Returns false, and drops it, if the dictionary has
 * changed meanwhile: a type may have been rejected, say. */
bool live_dictionary_learn(struct live_dictionary *live, struct training_set *training_set,
                           struct learning learning);
