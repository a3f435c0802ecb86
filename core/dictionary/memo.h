/* What one learning leaves for the next, in which most calls are the same: their similarities, and
 * their codes. It holds the whole Gram matrix, so it is worth keeping for one dictionary only. */
#pragma once
#include "core/dictionary/graph.h"
#include "core/dictionary/similarity.h"

/* Starts as all zeros. */
struct memo {
    struct gram gram;
    struct graph codes;
    uint64_t *ids; /* of the calls of both */
};

void memo_forget(struct memo *memo);

/* The Gram matrix of these calls, made from the memo's own. Those that it knows must be in the same
 * order as before, and have the same features. */
struct gram memo_take_gram(struct memo *memo, const struct features *features, const uint64_t *ids);

/* Codes these calls, starting from the codes that it has. It keeps the matrix and the ids. */
struct graph memo_make_graph(struct memo *memo, struct gram gram, uint64_t *ids, enum coder coder,
                             float lambda);
