/* Saves a cage's decisions, each once its output has been delivered or has failed, and takes back
 * those whose call is retracted. */
#pragma once
#include "daemon/capture/trigger_list.h"
#include "daemon/store/store.h"

/* Set the first. The rest start as zeros. */
struct decision_log {
    struct store *store;
    /* Each waits for its output or for the end of its call. The oldest comes first. */
    struct open_decision {
        struct decision decision;
        struct firing *firing; /* It is NULL without an output, and once its outcome is known. */
        bool is_saved, is_answered;
    } * open;
    size_t n_open, capacity;
};

/* Takes over the firing, which may be NULL. */
void decision_log_add(struct decision_log *log, const struct decision *decision,
                      struct firing *firing);

/* The sound has turned out to be a call, or none. */
void decision_log_answer(struct decision_log *log, uint64_t call, bool is_call);

/* Saves what is ready, and counts that in the statuses of the list, which may be NULL. */
void decision_log_save(struct decision_log *log, struct trigger_list *list);

/* Waits for the outputs, for a second at most, saves the rest, and frees it all. */
void decision_log_finish(struct decision_log *log, struct trigger_list *list);
