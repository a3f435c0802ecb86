/* A dictionary through time: its newest version, and what users have decided about it. Every change
 * is saved and announced. Any thread may call these. */
#pragma once
#include "core/map/label_propagation.h"
#include "daemon/store/dictionaries.h"
#include "daemon/store/store.h"
#include "proto/dictionary_file.h"
#include "proto/events.h"
#include "proto/request.h"

struct live_dictionary;

/* Takes up whatever the store has of it. Failures stick to the database. With a NULL store it
 * can only be read. */
struct live_dictionary *live_dictionary_open(struct store *store, struct database *database,
                                             const struct dictionary_identity *identity);
void live_dictionary_destroy(struct live_dictionary *live);

const struct dictionary_identity *live_dictionary_identity(const struct live_dictionary *live);

/* NULL before the first version. The caller releases it. */
struct dictionary *live_dictionary_newest(struct live_dictionary *live);
bool live_dictionary_is_frozen(struct live_dictionary *live);
/* Above 0, and higher after every change. */
uint64_t live_dictionary_revision(const struct live_dictionary *live);

struct labelling live_dictionary_label(struct live_dictionary *live, const struct patch *patch);

/* Makes this the newest version. `training_set` is what it was learned from, or NULL. Returns
 * false, and does nothing, if it was learned here and the dictionary has been frozen meanwhile. */
bool live_dictionary_adopt(struct live_dictionary *live, struct dictionary *dictionary,
                           const struct training_set *training_set);

/* Takes the version and the edits of a hub's file in place of its own, unless that is older. */
bool live_dictionary_follow(struct live_dictionary *live, const struct dictionary_file *file,
                            struct error *error);
/* From now on edits are refused, since the hub's would replace them. */
void live_dictionary_leave_to_hub(struct live_dictionary *live);

/* An edit of a call needs that call's patch; otherwise it may be NULL. */
bool live_dictionary_edit(struct live_dictionary *live, struct edit edit, const struct patch *patch,
                          struct refusal *refusal);
/* Takes back the latest edit that still stands, and writes what it was. */
bool live_dictionary_undo(struct live_dictionary *live, struct edit *undone,
                          struct refusal *refusal);

/* The dictionary event of the newest version, or NULL. */
struct message *live_dictionary_describe(struct live_dictionary *live);
/* The newest version as a file, which the caller frees; or NULL. */
char *live_dictionary_export(struct live_dictionary *live);

/* If the calls that users have named differ from those of *generation, updates that and returns
 * them, for the caller to free. Otherwise NULL. Start with generation 0. */
struct named_call *live_dictionary_named_calls(struct live_dictionary *live, uint64_t *generation,
                                               size_t *count);
