#include "core/dictionary/merging.h"

#include "core/dictionary/inliers.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdbool.h>
#include <stdlib.h>

struct group {
    double n_calls, n_copies;
    int earlier_label;
    size_t n_labelled;             /* the size of the piece that the label came from */
    double *similarity, *affinity; /* summed over all pairs with each group */
    double degree;
};

struct groups {
    struct group *items;
    size_t n;
};

VECTORISED static void add_row(float *restrict sum, const float *row, size_t n)
{
    for (size_t i = 0; i < n; i++)
        sum[i] += row[i];
}

static struct group sum_piece(const struct gram *gram, const struct graph *graph, const int *pieces,
                              size_t n_pieces, int piece, const float *copies, double n_copies)
{
    struct group group = {.similarity = NEW_ARRAY(double, n_pieces),
                          .affinity = NEW_ARRAY(double, n_pieces)};
    float *similarity = NEW_ARRAY(float, gram->n);
    for (size_t node = 0; node < gram->n; node++) {
        if (pieces[node] != piece)
            continue;
        group.n_calls++;
        group.n_copies += copies[node];
        add_row(similarity, gram_row(gram, node), gram->n);
        for (size_t i = graph->starts[node]; i < graph->starts[node + 1]; i++)
            group.affinity[pieces[graph->edges[i].to]] += graph->edges[i].weight;
        group.degree += graph_degree(graph, node);
        /* A sound that is played over and over would have coded itself. */
        if (is_common(copies[node], n_copies))
            group.degree += copies[node];
    }
    for (size_t node = 0; node < gram->n; node++)
        group.similarity[pieces[node]] += similarity[node];
    group.n_labelled = (size_t)group.n_calls;
    free(similarity);
    return group;
}

/* The squared length of the group's true mean. Leaving out each call's similarity to itself makes
 * the estimate the same for small groups and large. */
static double mean_length(const struct groups *groups, size_t index)
{
    double n = groups->items[index].n_calls;
    return n > 1 ? fmax((groups->items[index].similarity[index] - n) / (n * (n - 1)), 1e-6) : 1;
}

/* Above 1, the two belong together. */
static double attraction(const struct groups *groups, size_t a, size_t b,
                         const struct merging *merging)
{
    const struct group *first = &groups->items[a];
    const struct group *second = &groups->items[b];
    double cosine = first->similarity[b] / (first->n_calls * second->n_calls) /
                    sqrt(mean_length(groups, a) * mean_length(groups, b));
    double distance = fmax(1 - cosine, 0.01);
    double link = first->affinity[b] / fmax(fmin(first->degree, second->degree), 1e-9);
    double attraction =
        (link / merging->link_per_distance + pow(merging->min_distance, 2)) / (distance * distance);
    if (!merging->earlier_labels)
        return attraction;
    return first->earlier_label == second->earlier_label ? attraction * merging->hysteresis
                                                         : attraction / merging->reluctance;
}

static bool is_stray(const struct groups *groups, size_t index, const struct merging *merging)
{
    return groups->items[index].n_copies < merging->min_copies;
}

/* The order in which pairs are tried. Rebuilding the earlier types first keeps their boundaries
 * where they were, which on a continuum nothing else would. */
enum stage {
    STAGE_SAME_LABEL,
    STAGE_ANY,
    STAGE_STRAYS,
    N_STAGES,
};

static bool is_eligible(const struct groups *groups, size_t a, size_t b, enum stage stage,
                        const struct merging *merging)
{
    if (groups->items[a].n_calls == 0 || groups->items[b].n_calls == 0)
        return false;
    if (stage == STAGE_SAME_LABEL)
        return groups->items[a].earlier_label == groups->items[b].earlier_label;
    return stage == STAGE_ANY || is_stray(groups, a, merging) || is_stray(groups, b, merging);
}

static bool find_pair(const struct groups *groups, const struct merging *merging, size_t pair[2])
{
    bool found = false;
    for (enum stage stage = 0; stage < N_STAGES && !found; stage++) {
        double max = stage == STAGE_STRAYS ? 0 : 1;
        for (size_t a = 0; a < groups->n; a++)
            for (size_t b = a + 1; b < groups->n; b++) {
                if (!is_eligible(groups, a, b, stage, merging))
                    continue;
                double pull = attraction(groups, a, b, merging);
                if (pull > max) {
                    max = pull;
                    pair[0] = a;
                    pair[1] = b;
                    found = true;
                }
            }
    }
    return found;
}

static void join(struct groups *groups, size_t kept, size_t joined)
{
    struct group *into = &groups->items[kept];
    struct group *from = &groups->items[joined];
    for (size_t other = 0; other < groups->n; other++) {
        into->similarity[other] += from->similarity[other];
        into->affinity[other] += from->affinity[other];
    }
    for (struct group *other = groups->items; other < groups->items + groups->n; other++) {
        other->similarity[kept] += other->similarity[joined];
        other->affinity[kept] += other->affinity[joined];
    }
    if (from->earlier_label == into->earlier_label) {
        into->n_labelled += from->n_labelled;
    } else if (from->n_labelled > into->n_labelled) {
        into->earlier_label = from->earlier_label;
        into->n_labelled = from->n_labelled;
    }
    into->n_calls += from->n_calls;
    into->n_copies += from->n_copies;
    into->degree += from->degree;
    from->n_calls = 0;
}

size_t merge_pieces(const struct gram *gram, const struct graph *graph, const int *pieces,
                    size_t n_pieces, const struct merging *merging, int *types)
{
    struct groups groups = {NEW_ARRAY(struct group, n_pieces), n_pieces};
    double n_copies = vector_sum(merging->copies, gram->n);
    for (size_t piece = 0; piece < n_pieces; piece++) {
        struct group *group = &groups.items[piece];
        *group = sum_piece(gram, graph, pieces, n_pieces, (int)piece, merging->copies, n_copies);
        group->earlier_label = merging->earlier_labels ? merging->earlier_labels[piece] : 0;
        types[piece] = group->n_calls > 0 ? (int)piece : -1;
    }
    for (size_t pair[2]; find_pair(&groups, merging, pair);) {
        join(&groups, pair[0], pair[1]);
        for (size_t piece = 0; piece < n_pieces; piece++)
            if (types[piece] == (int)pair[1])
                types[piece] = (int)pair[0];
    }

    /* A group is known by its first piece, which is renumbered before its others. */
    size_t n_types = 0;
    for (size_t piece = 0; piece < n_pieces; piece++) {
        if (types[piece] >= 0)
            types[piece] = types[piece] == (int)piece ? (int)n_types++ : types[types[piece]];
        free(groups.items[piece].similarity);
        free(groups.items[piece].affinity);
    }
    free(groups.items);
    return n_types;
}
