/* The thread that learns early types (early.h) for the dictionaries that have been asked for them.
 */
#pragma once
#include "daemon/dictionary/dictionary_registry.h"

struct early_learner;

/* It takes at most `cpu_share` of one core. */
struct early_learner *early_learner_start(struct store *store, struct dictionary_registry *registry,
                                          double cpu_share);

/* These accept NULL. The second is early_ask, and takes no lock. */
void early_learner_stop(struct early_learner *learner);
void early_learner_ask(struct early_learner *learner, struct live_dictionary *live,
                       size_t n_new_calls);
