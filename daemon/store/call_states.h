/* What the log of changes amounts to for each call, and for each recording's checked time. It is
 * kept in their rows, so that readers need not replay the log. Failures stick to the database. */
#pragma once

#include "core/dictionary/curation.h"
#include "core/stats/matching.h"
#include "daemon/store/transaction.h"

enum verdict {
    VERDICT_NONE, /* its type decides */
    VERDICT_ACCEPTED,
    VERDICT_REJECTED,
};

struct call_state {
    uint64_t call; /* 0 until it has been measured */
    struct interval interval;
    bool is_found; /* by the detector or in a table, and not overheard */
    bool is_drawn; /* by a user */
    /* The rest follows from the log. */
    bool is_present; /* and not superseded */
    enum verdict verdict;
    int label;
    char name[TYPE_NAME_BYTES], example_name[TYPE_NAME_BYTES];
};

/* Starts as all zeros. The caller frees the items. */
struct call_states {
    struct call_state *items;
    size_t n, capacity;
};

/* Of the calls that reach into the span, superseded or not, in order of onset. */
struct call_states stored_call_states(struct database *database, uint64_t recording,
                                      struct interval span);
void transaction_set_call_state(struct transaction *transaction, const struct call_state *state);
void transaction_set_checked(struct transaction *transaction, uint64_t recording,
                             const struct intervals *checked);

/* Whether its own name would keep the call from counting as of the type with this label. */
bool stored_name_conflicts(struct database *database, uint64_t call, int label);
