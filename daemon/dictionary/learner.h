/* Relearns dictionaries as calls come in. Live, it does so on a thread of the lowest priority;
 * otherwise within learner_add. */
#pragma once
#include "daemon/dictionary/live_dictionary.h"

struct learner;
/* The learner's work on one dictionary. */
struct learner_queue;

struct learner *learner_create(const struct dictionary_config *config, struct store *store,
                               bool is_live);
/* Accepts NULL. */
void learner_destroy(struct learner *learner);

/* Before the dictionary's first new call. Lives as long as the learner. */
struct learner_queue *learner_enrol(struct learner *learner, struct live_dictionary *live);

/* Any thread. Live, it never waits for learning. */
void learner_add(struct learner_queue *queue, uint64_t call, const struct patch *patch,
                 struct verdict verdict);

/* How long the latest learning took, in seconds of CPU; 0 before the first. Accepts NULL. */
double learner_last_duration_s(const struct learner *learner);
bool learner_is_hung(const struct learner *learner);

/* Learns once, afresh, from a sample of all the stored calls. Does nothing if there are none. */
bool learn_from_store(struct live_dictionary *live, const struct dictionary_config *config,
                      struct store *store, struct error *error);
