/* A dictionary through time: its newest version, and what users have decided about it. Every change
 * is saved and announced. Any thread may call these. */
#pragma once
#include "core/map/spread.h"
#include "daemon/store/dictionaries.h"
#include "daemon/store/store.h"
#include "proto/dictionary_file.h"
#include "proto/events.h"
#include "proto/request.h"

struct lexicon;

/* Takes up whatever the store has of it. Failures stick to the database. With a NULL store it
 * can only be read. */
struct lexicon *lexicon_open(struct store *store, struct database *database,
                             const struct dictionary_identity *identity);
void lexicon_destroy(struct lexicon *lexicon);

const struct dictionary_identity *lexicon_identity(const struct lexicon *lexicon);

/* NULL before the first version. The caller releases it. */
struct dictionary *lexicon_newest(struct lexicon *lexicon);
bool lexicon_is_frozen(struct lexicon *lexicon);
/* Above 0, and higher after every change. */
uint64_t lexicon_revision(const struct lexicon *lexicon);

struct labelling lexicon_label(struct lexicon *lexicon, const struct patch *patch);

/* Makes this the newest version. `sample` is what it was learned from, or NULL. Returns false, and
 * does nothing, if it was learned here and the dictionary has been frozen meanwhile. */
bool lexicon_adopt(struct lexicon *lexicon, struct dictionary *dictionary,
                   const struct sample *sample);

/* Takes the version and the edits of a hub's file in place of its own, unless that is older. */
bool lexicon_follow(struct lexicon *lexicon, const struct dictionary_file *file,
                    struct error *error);
/* From now on edits are refused, since the hub's would replace them. */
void lexicon_leave_to_hub(struct lexicon *lexicon);

/* An edit of a call needs that call's patch; otherwise it may be NULL. */
bool lexicon_edit(struct lexicon *lexicon, struct edit edit, const struct patch *patch,
                  struct refusal *refusal);
/* Takes back the latest edit that still stands, and writes what it was. */
bool lexicon_undo(struct lexicon *lexicon, struct edit *undone, struct refusal *refusal);

/* The dictionary event of the newest version, or NULL. */
struct message *lexicon_describe(struct lexicon *lexicon);
/* The newest version as a file, which the caller frees; or NULL. */
char *lexicon_export(struct lexicon *lexicon);

/* If the calls that users have named differ from those of *generation, updates that and returns
 * them, for the caller to free. Otherwise NULL. Start with generation 0. */
struct named_call *lexicon_named_calls(struct lexicon *lexicon, uint64_t *generation,
                                       size_t *count);
