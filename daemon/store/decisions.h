/* What triggers have decided, and the settings that they had. */
#pragma once
#include "daemon/store/transaction.h"

/* A decision that fires also gets its trigger event. */
void transaction_add_decision(struct transaction *transaction, const struct decision *decision);

/* The call of a decision that has been saved has turned out to be none. If the decision fired, this
 * is announced by a trigger_retract event. */
void transaction_retract_decision(struct transaction *transaction, const struct decision *decision);

/* `settings` is a JSON object of texts, as they would be typed. */
void transaction_add_rule(struct transaction *transaction, uint64_t rule, const char *trigger,
                          const char *settings);

/* What a trigger needs of its past to go on after a restart. */
struct trigger_past {
    uint64_t n_fired;
    double last_fired_time_s; /* It is NaN if it has never fired. */
    /* These are of its latest renditions of this type and moment, oldest first. The caller frees
     * them. */
    double *pitches_hz;
    size_t n_pitches;
};

struct trigger_past stored_trigger_past(struct database *database, const char *cage,
                                        const struct trigger_config *trigger);
