/* Users' edits of a live dictionary: names, merges, splits, rejections and freezing. Any thread. */
#pragma once
#include "core/map/label_propagation.h"
#include "daemon/dictionary/live_dictionary.h"
#include "proto/dictionary_file.h"
#include "proto/request.h"

/* An edit of a call needs that call's patch; otherwise it may be NULL. */
bool live_dictionary_edit(struct live_dictionary *live, struct edit edit, const struct patch *patch,
                          struct refusal *refusal);
/* Makes a version in which the type is two, and returns it for the caller to release; or NULL.
 * Turns `label` into the one that it is announced as. The calls are some of the whole dictionary's.
 */
struct dictionary *live_dictionary_split(struct live_dictionary *live, int *label,
                                         struct training_set *training_set,
                                         struct learning learning, struct refusal *refusal);
/* Takes back the latest edit that still stands, and writes what it was. */
bool live_dictionary_undo(struct live_dictionary *live, struct edit *undone,
                          struct refusal *refusal);

/* If the calls that users have named differ from those of *generation, updates that and returns
 * them, for the caller to free. Otherwise NULL. Start with generation 0. Those whose patches are of
 * another grid version are left out. */
struct named_call *live_dictionary_named_calls(struct live_dictionary *live, uint64_t *generation,
                                               size_t *count);

/* All those of a file whose version it has adopted. */
void live_dictionary_take_edits(struct live_dictionary *live, const struct dictionary_file *file);
