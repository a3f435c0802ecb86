/* Relearns dictionaries as calls come in, at the lowest priority. */
#pragma once
#include "daemon/dictionary/live_dictionary.h"

struct learner;
/* One dictionary's turn, and its count of new calls. */
struct learner_queue;

struct learner_options {
    struct store *store;
    const struct clock *clock;
    enum threading threading;
    double cpu_share; /* of one core, which it keeps to by resting; may be infinite */
};

struct learner *learner_create(const struct dictionary_config *config,
                               struct learner_options options);
/* Waits for any learning that is under way. Accepts NULL. */
void learner_destroy(struct learner *learner);

/* While it is held it counts calls, and learns nothing. Accepts NULL. */
void learner_hold(struct learner *learner, bool is_held);

/* Before the dictionary's first new call. Lives as long as the learner. One thread at a time. */
struct learner_queue *learner_open_queue(struct learner *learner, struct live_dictionary *live);

/* Once the call has been given to the store. Any thread; it never waits for a learner that has its
 * own. */
void learner_note_call(struct learner_queue *queue);

/* Of the latest learning; 0 before the first. Accepts NULL. */
double learner_last_cpu_s(const struct learner *learner);

/* Learns once, afresh, from calls spread over the whole store. Does nothing if there are none. */
bool learn_from_store(struct live_dictionary *live, const struct dictionary_config *config,
                      struct store *store, struct error *error);
