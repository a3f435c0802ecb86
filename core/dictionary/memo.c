#include "core/dictionary/memo.h"

#include "core/memory.h"

#include <stdlib.h>

#define GONE SIZE_MAX

void memo_forget(struct memo *memo)
{
    gram_free(&memo->gram);
    graph_free(&memo->codes);
    free(memo->ids);
    *memo = (struct memo){0};
}

struct placed_id {
    uint64_t id;
    size_t place;
};

static int by_id(const void *a, const void *b)
{
    uint64_t left = ((const struct placed_id *)a)->id, right = ((const struct placed_id *)b)->id;
    return (left > right) - (left < right);
}

/* Where each of the memo's calls is among these, ascending. The caller frees them. */
static size_t *find_places(const struct memo *memo, const uint64_t *ids, size_t n)
{
    struct placed_id *sorted = NEW_ARRAY(struct placed_id, n);
    for (size_t i = 0; i < n; i++)
        sorted[i] = (struct placed_id){ids[i], i};
    qsort(sorted, n, sizeof *sorted, by_id);
    size_t *places = NEW_ARRAY(size_t, memo->codes.n);
    for (size_t old = 0, next = 0; old < memo->codes.n; old++) {
        const struct placed_id *found =
            bsearch(&(struct placed_id){memo->ids[old]}, sorted, n, sizeof *sorted, by_id);
        places[old] = found && found->place >= next ? found->place : GONE;
        next = places[old] == GONE ? next : places[old] + 1;
    }
    free(sorted);
    return places;
}

struct gram memo_take_gram(struct memo *memo, const struct features *features, const uint64_t *ids)
{
    struct gram gram = memo->gram;
    memo->gram = (struct gram){0};
    size_t *places = find_places(memo, ids, features->n);
    size_t *calls = NEW_ARRAY(size_t, features->n);
    size_t n_kept = 0;
    for (size_t old = 0; old < gram.n; old++)
        if (places[old] != GONE) {
            calls[n_kept] = old;
            places[n_kept++] = places[old];
        }
    /* A new row takes twice the work of one in a whole triangle. */
    if (2 * n_kept <= features->n) {
        gram_free(&gram);
        gram = features_gram(features);
    } else {
        gram_keep(&gram, calls, n_kept);
        gram_spread(&gram, places, features->n);
        size_t n_new = 0;
        for (size_t call = 0; call < features->n; call++)
            if (call - n_new == n_kept || places[call - n_new] != call)
                calls[n_new++] = call;
        features_fill_gram(features, calls, n_new, &gram);
    }
    free(calls);
    free(places);
    return gram;
}

/* Without the terms whose calls are gone. */
static struct graph renumber_codes(const struct graph *codes, const size_t *places, size_t n)
{
    struct graph guesses = {.n = n,
                            .starts = NEW_ARRAY(size_t, n + 1),
                            .edges =
                                NEW_ARRAY(struct edge, codes->n ? codes->starts[codes->n] : 0)};
    for (size_t call = 0, old = 0, n_terms = 0; call < n; guesses.starts[++call] = n_terms) {
        while (old < codes->n && (places[old] == GONE || places[old] < call))
            old++;
        if (old == codes->n || places[old] != call)
            continue;
        for (size_t i = codes->starts[old]; i < codes->starts[old + 1]; i++)
            if (places[codes->edges[i].to] != GONE)
                guesses.edges[n_terms++] =
                    (struct edge){(uint32_t)places[codes->edges[i].to], codes->edges[i].weight};
    }
    return guesses;
}

struct graph memo_make_graph(struct memo *memo, struct gram gram, uint64_t *ids, enum coder coder,
                             float lambda)
{
    size_t *places = find_places(memo, ids, gram.n);
    struct graph guesses = renumber_codes(&memo->codes, places, gram.n);
    memo_forget(memo);
    *memo = (struct memo){gram, codes_of(&gram, coder, lambda, &guesses), ids};
    graph_free(&guesses);
    free(places);
    return graph_of_codes(&memo->codes);
}
