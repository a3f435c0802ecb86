/* Relearns dictionaries as calls come in. Live, it does so on a thread of the lowest priority;
 * otherwise within learner_add. */
#pragma once
#include "daemon/pipeline/lexicon.h"

struct learner;
/* The learner's work on one dictionary. */
struct course;

struct learner *learner_create(const struct dictionary_config *config, struct store *store,
                               bool is_live);
/* Accepts NULL. */
void learner_destroy(struct learner *learner);

/* Before the dictionary's first new call. Lives as long as the learner. */
struct course *learner_enrol(struct learner *learner, struct lexicon *lexicon);

/* Any thread. Live, it never waits for learning. */
void learner_add(struct course *course, uint64_t call, const struct patch *patch,
                 struct verdict verdict);

/* How long the latest learning took, in seconds of CPU; 0 before the first. Accepts NULL. */
double learner_last_duration_s(const struct learner *learner);
bool learner_is_hung(const struct learner *learner);

/* Learns once, afresh, from a sample of all the stored calls. Does nothing if there are none. */
bool learn_from_store(struct lexicon *lexicon, const struct dictionary_config *config,
                      struct store *store, struct error *error);
