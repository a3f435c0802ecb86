/* Users' edits of a live dictionary's types: names, merges, splits, rejections and freezing. Each
 * becomes a change in the log. Any thread may call these. For `author` see store/changes.h. */
#pragma once

#include "daemon/dictionary/live_dictionary.h"
#include "daemon/store/changes.h"
#include "proto/request.h"

/* Fails for a label that was never given out. Turns a merged one into that of the whole. */
bool live_dictionary_check_label(struct live_dictionary *live, int *label, struct refusal *refusal);

bool live_dictionary_edit(struct live_dictionary *live, struct edit edit, const char *author,
                          struct refusal *refusal);
/* Makes a version in which the type is two, and returns it for the caller to release; or NULL. The
 * calls are some of the whole dictionary's. */
struct dictionary *live_dictionary_split(struct live_dictionary *live, int label,
                                         struct training_set *training_set,
                                         struct learning learning, const char *author,
                                         struct refusal *refusal);
/* Undoes a stored change of its types, or redoes it if it is undone. */
bool live_dictionary_reverse(struct live_dictionary *live, struct database *database,
                             struct user_change change, const char *author,
                             struct refusal *refusal);

/* Saves what its edits amount to, for a store to whose log others have been added. */
void live_dictionary_save_edits(struct live_dictionary *live);
/* Makes edits that come from a file or an earlier result, as one change that cannot be undone. */
void live_dictionary_take_edits(struct live_dictionary *live, const char *action,
                                const struct edit *edits, size_t n_edits);
