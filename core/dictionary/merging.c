#include "core/dictionary/merging.h"

#include "core/dictionary/inliers.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdbool.h>
#include <stdlib.h>

/* Keeps the score finite for groups whose means coincide. */
static const double min_cosine_distance = 0.01;
static const double size_hysteresis = 2;
/* In calls: the range of sizes that is weighed, and the size whose weight is 1. */
static const double min_weighed_calls = 20;
static const double max_weighed_calls = 200;
static const double usual_calls = 100;

struct group {
    double n_calls, n_copies; /* distinct calls, and all that they stand for */
    int previous_label;
    size_t n_labelled;             /* the size of the piece that the label came from */
    double *similarity, *affinity; /* summed over all pairs with each group */
    double degree;                 /* the affinity of its calls to all calls */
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
        /* Copies were left out of the graph, where they would have coded each other. Without this
         * self-affinity, a common sound would merge into whatever codes it. */
        if (is_common(copies[node], n_copies))
            group.degree += copies[node];
    }
    for (size_t node = 0; node < gram->n; node++)
        group.similarity[pieces[node]] += similarity[node];
    group.n_labelled = (size_t)group.n_calls;
    free(similarity);
    return group;
}

/* An unbiased estimate of the squared norm of the group's mean. It leaves out each call's
 * similarity to itself, which would inflate it for small groups. */
static double mean_squared_norm(const struct groups *groups, size_t index)
{
    double n = groups->items[index].n_calls;
    return n > 1 ? fmax((groups->items[index].similarity[index] - n) / (n * (n - 1)), 1e-6) : 1;
}

/* Above 1, the two groups merge. */
static double merge_score(const struct groups *groups, size_t a, size_t b,
                          const struct merging *merging)
{
    const struct group *first = &groups->items[a];
    const struct group *second = &groups->items[b];
    double cosine = first->similarity[b] / (first->n_calls * second->n_calls) /
                    sqrt(mean_squared_norm(groups, a) * mean_squared_norm(groups, b));
    double distance = fmax(1 - cosine, min_cosine_distance);
    double link = first->affinity[b] / fmax(fmin(first->degree, second->degree), 1e-9);
    if (merging->weighs_by_size)
        link *= sqrt(
            clamp(fmin(first->n_copies, second->n_copies), min_weighed_calls, max_weighed_calls) /
            usual_calls);
    double score =
        (link / merging->min_link_ratio + pow(merging->min_distance, 2)) / (distance * distance);
    if (!merging->previous_labels)
        return score;
    return first->previous_label == second->previous_label ? score * merging->together_hysteresis
                                                           : score / merging->apart_hysteresis;
}

/* With hysteresis: a type that was one already may be smaller than one that would be new. */
static bool is_too_small(const struct groups *groups, size_t index, const struct merging *merging)
{
    const struct group *group = &groups->items[index];
    if (!merging->previous_labels || group->n_copies >= merging->min_copies * size_hysteresis)
        return group->n_copies < merging->min_copies;
    for (const struct group *other = groups->items; other < groups->items + groups->n; other++)
        if (other->n_calls > group->n_calls && other->previous_label == group->previous_label)
            return true;
    return group->n_copies < merging->min_copies / size_hysteresis;
}

/* The order in which pairs are tried. The previous types are rebuilt first, or on a continuum their
 * boundaries would move at every relearn. */
enum stage {
    STAGE_SAME_LABEL,
    STAGE_ANY,
    STAGE_TOO_SMALL,
    N_STAGES,
};

static bool is_eligible(const struct groups *groups, size_t a, size_t b, enum stage stage,
                        const struct merging *merging)
{
    if (groups->items[a].n_calls == 0 || groups->items[b].n_calls == 0)
        return false;
    if (stage == STAGE_SAME_LABEL)
        return groups->items[a].previous_label == groups->items[b].previous_label;
    return stage == STAGE_ANY || is_too_small(groups, a, merging) ||
           is_too_small(groups, b, merging);
}

static bool find_pair(const struct groups *groups, const struct merging *merging, size_t pair[2])
{
    bool found = false;
    for (enum stage stage = 0; stage < N_STAGES && !found; stage++) {
        double max = stage == STAGE_TOO_SMALL ? 0 : 1;
        for (size_t a = 0; a < groups->n; a++)
            for (size_t b = a + 1; b < groups->n; b++) {
                if (!is_eligible(groups, a, b, stage, merging))
                    continue;
                double score = merge_score(groups, a, b, merging);
                if (score > max) {
                    max = score;
                    pair[0] = a;
                    pair[1] = b;
                    found = true;
                }
            }
    }
    return found;
}

static void merge_groups(struct groups *groups, size_t kept, size_t joined)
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
    if (from->previous_label == into->previous_label) {
        into->n_labelled += from->n_labelled;
    } else if (from->n_labelled > into->n_labelled) {
        into->previous_label = from->previous_label;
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
        group->previous_label = merging->previous_labels ? merging->previous_labels[piece] : 0;
        types[piece] = group->n_calls > 0 ? (int)piece : -1;
    }
    for (size_t pair[2]; find_pair(&groups, merging, pair);) {
        merge_groups(&groups, pair[0], pair[1]);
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
