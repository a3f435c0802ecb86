/* Splits a type in two at a user's wish, where the graph of its calls' codes is weakest. */
#pragma once
#include "core/dictionary/learn.h"

/* The next version, whose last two labels are the parts of the type that is announced as `label`;
 * or NULL if the training set has too few of its calls. Other types stay as they are. The calls'
 * matches are updated. Of `learning` it uses the curation, the numbers issued and lambda. */
struct dictionary *dictionary_split(const struct dictionary *previous, int label,
                                    struct training_set *training_set,
                                    const struct learning *learning);
