#include "core/dictionary/grouping.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

/* A border grows more slowly than its group, so its share of links is scaled to a usual size. */
static const float usual_group_calls = 100;
static const float min_scaled_calls = 20;
static const float size_exponent = 0.5F;
/* A link that is longer than so many spacings counts for less. Otherwise one stray, coded by two
 * groups from afar, would join them. */
static const float full_link_spacings = 1.3F;
/* Each round merges the groups whose share is this near to the largest. */
static const float round_share = 0.8F;

/* There is no gap if so many of a group's calls, or half of them, are near a larger group. */
static const double min_bridge_calls = 10;
static const double min_bridge_share = 0.02;
/* A call's spacing counts up to so many times its neighbour's, or a tight group would take in any
 * loose one beside it. */
static const float max_spacing_ratio = 3;

/* Few calls leave a gap by chance more easily. A type of so many needs twice the usual one. Too few
 * for a type need only the usual one, since they then merely stay outliers. */
static const double chance_gap_calls = 5.5;
/* Two groups that are both too small may be the halves of a rare kind, and merge across more. */
static const double small_pair_gaps = 3;

static const double rarest_type_one_in = 60;
static const double always_enough_calls = 15; /* so that 20 are, even if a few are outliers */

/* Factors in favour of the last learning's groups. */
static const float link_hysteresis = 1.6F;
static const float settled_apart_hysteresis = 4;
static const double gap_hysteresis = 1.3;
static const double size_hysteresis = 2;

/* A group is known by one of its nodes, and lists them all. */
struct group {
    size_t first, last;
    float n_calls; /* 0 once it has merged into another */
    float links;   /* the weight of all of its nodes' links */
};

struct groups {
    const struct gram *gram;
    const struct graph *graph;
    const struct inliers *inliers;
    const struct grouping *settings;
    size_t n_nodes;
    double min_calls; /* of a type */
    struct group *items;
    size_t *of_nodes, *next_nodes; /* a list ends with n_nodes */
    float *weights;                /* of the graph's edges */
    float *tallies;                /* one for each group, and all 0 between uses */
};

#define FOR_NODES(node, groups, group)                                                             \
    for (size_t node = (groups)->items[group].first; (node) < (groups)->n_nodes;                   \
         (node) = (groups)->next_nodes[node])

struct ranked {
    float value;
    size_t index, partner;
};

static int by_value(const void *a, const void *b)
{
    const struct ranked *left = a;
    const struct ranked *right = b;
    if (left->value != right->value)
        return left->value < right->value ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

double min_type_calls(double n_calls)
{
    return clamp(n_calls / rarest_type_one_in, MIN_TYPE_CALLS, always_enough_calls);
}

static float link_factor(const struct grouping *settings, size_t a, size_t b)
{
    if (!settings->previous || !settings->previous[a] || !settings->previous[b])
        return 1;
    if (settings->previous[a] == settings->previous[b])
        return link_hysteresis;
    return 1 / (settings->is_settled ? settled_apart_hysteresis : link_hysteresis);
}

static void begin_with_single_nodes(struct groups *groups)
{
    const struct graph *graph = groups->graph;
    const float *spacings = groups->inliers->spacings;
    for (size_t node = 0; node < groups->n_nodes; node++) {
        float n_calls = groups->inliers->weights[node];
        /* Copies were left out of the graph, where they would have coded each other. */
        float links = positive_part(n_calls - 1);
        for (size_t i = graph->starts[node]; i < graph->starts[node + 1]; i++) {
            size_t other = graph->edges[i].to;
            float nearness =
                smaller(1, full_link_spacings * smaller(spacings[node], spacings[other]) /
                               distance_of(gram_row(groups->gram, node)[other]));
            float weight = graph->edges[i].weight * nearness * nearness;
            links += weight;
            groups->weights[i] = weight * link_factor(groups->settings, node, other);
        }
        groups->items[node] = (struct group){node, node, n_calls, links};
        groups->of_nodes[node] = node;
        groups->next_nodes[node] = groups->n_nodes;
    }
}

/* Returns the whole, which is known as the larger was. */
static size_t merge(struct groups *groups, size_t a, size_t b)
{
    size_t kept = groups->items[a].n_calls > groups->items[b].n_calls ? a : b;
    struct group *into = &groups->items[kept];
    struct group *from = &groups->items[a + b - kept];
    FOR_NODES (node, groups, a + b - kept)
        groups->of_nodes[node] = kept;
    groups->next_nodes[into->last] = from->first;
    into->last = from->last;
    into->n_calls += from->n_calls;
    into->links += from->links;
    from->n_calls = 0;
    return kept;
}

/* The other group that takes most of this one's links, and its scaled share of them. */
static struct ranked strongest_link(struct groups *groups, size_t group)
{
    const struct graph *graph = groups->graph;
    struct ranked best = {.index = group};
    FOR_NODES (node, groups, group)
        for (size_t i = graph->starts[node]; i < graph->starts[node + 1]; i++) {
            size_t other = groups->of_nodes[graph->edges[i].to];
            if (other != group && (groups->tallies[other] += groups->weights[i]) > best.value)
                best = (struct ranked){groups->tallies[other], group, other};
        }
    FOR_NODES (node, groups, group)
        for (size_t i = graph->starts[node]; i < graph->starts[node + 1]; i++)
            groups->tallies[groups->of_nodes[graph->edges[i].to]] = 0;
    const struct group *own = &groups->items[group];
    best.value *= powf(larger(own->n_calls, min_scaled_calls) / usual_group_calls, size_exponent) /
                  larger(own->links, 1e-20F);
    return best;
}

/* The strongest links go first, as in agglomerative clustering. Returns whether any was made. */
static bool merge_linked(struct groups *groups)
{
    struct ranked *links = NEW_ARRAY(struct ranked, groups->n_nodes);
    bool *has_changed = NEW_ARRAY(bool, groups->n_nodes);
    size_t n = 0;
    for (size_t group = 0; group < groups->n_nodes; group++)
        if (groups->items[group].n_calls > 0) {
            links[n] = strongest_link(groups, group);
            n += links[n].value >= groups->settings->min_link_share;
        }
    qsort(links, n, sizeof *links, by_value);
    for (size_t i = n; i-- && links[i].value >= round_share * links[n - 1].value;) {
        size_t partner = groups->of_nodes[links[i].partner];
        if (has_changed[links[i].index])
            continue;
        has_changed[links[i].index] = has_changed[partner] = true;
        merge(groups, links[i].index, partner);
    }
    free(has_changed);
    free(links);
    return n > 0;
}

/* What most of its nodes had, or 0. */
static int previous_group(const struct groups *groups, size_t group)
{
    const int *previous = groups->settings->previous;
    int leader = 0; /* by Boyer and Moore's majority vote */
    size_t lead = 0;
    FOR_NODES (node, groups, group)
        if (previous && previous[node]) {
            leader = lead ? leader : previous[node];
            lead = leader == previous[node] ? lead + 1 : lead - 1;
        }
    return leader;
}

/* The gap to the nodes that are marked, which the nearest of the group's calls have, and the group
 * that most of those are near. */
static struct ranked measure_gap(struct groups *groups, size_t group, const bool *is_marked)
{
    struct ranked *gaps = NEW_ARRAY(struct ranked, groups->n_nodes);
    size_t n = 0;
    FOR_NODES (node, groups, group) {
        const float *row = gram_row(groups->gram, node);
        size_t nearest = 0;
        while (!is_marked[nearest])
            nearest++;
        for (size_t other = nearest; (other = vector_next_above(row, other + 1, groups->n_nodes,
                                                                row[nearest])) < groups->n_nodes;)
            nearest = is_marked[other] ? other : nearest;
        const float *spacings = groups->inliers->spacings;
        float spacing = smaller(spacings[node], max_spacing_ratio * spacings[nearest]);
        gaps[n++] =
            (struct ranked){distance_of(row[nearest]) / spacing, node, groups->of_nodes[nearest]};
    }
    qsort(gaps, n, sizeof *gaps, by_value);
    size_t n_bridge =
        size_min((n + 1) / 2, (size_t)fmax(min_bridge_calls, min_bridge_share * (double)n));
    struct ranked gap = gaps[n_bridge - 1];
    for (size_t i = 0; i < n_bridge; i++)
        if (++groups->tallies[gaps[i].partner] > groups->tallies[gap.partner])
            gap.partner = gaps[i].partner;
    for (size_t i = 0; i < n_bridge; i++)
        groups->tallies[gaps[i].partner] = 0;
    free(gaps);
    return gap;
}

static double min_gap_between(const struct groups *groups, size_t a, size_t b)
{
    int first = previous_group(groups, a), second = previous_group(groups, b);
    double factor = first == second ? gap_hysteresis : 1 / gap_hysteresis;
    double n_calls = groups->items[a].n_calls;
    double for_size = n_calls >= groups->min_calls ? 1 + chance_gap_calls / n_calls
                      : groups->items[b].n_calls < groups->min_calls ? small_pair_gaps
                                                                     : 1;
    return groups->settings->min_gap * for_size * (first && second ? factor : 1);
}

/* From the smallest group up, since a gap to a few strays means nothing. */
static void close_false_gaps(struct groups *groups)
{
    bool *is_open = NEW_ARRAY(bool, groups->n_nodes);
    for (size_t node = 0; node < groups->n_nodes; node++)
        is_open[node] = true;
    for (;;) {
        size_t smallest = 0, n_open = 0;
        for (size_t group = 0; group < groups->n_nodes; group++)
            if (is_open[group] && groups->items[group].n_calls > 0 &&
                (!n_open++ || groups->items[group].n_calls < groups->items[smallest].n_calls))
                smallest = group;
        if (n_open < 2)
            break;
        FOR_NODES (node, groups, smallest)
            is_open[node] = false;
        struct ranked gap = measure_gap(groups, smallest, is_open);
        if (gap.value > min_gap_between(groups, smallest, gap.partner))
            continue;
        FOR_NODES (node, groups, smallest)
            is_open[node] = true;
        merge(groups, smallest, gap.partner);
    }
    free(is_open);
}

/* A group that was a type already may be smaller than one that would be new. */
static bool is_large_enough(const struct groups *groups, size_t group, double min_calls)
{
    float n_calls = groups->items[group].n_calls;
    if (n_calls >= min_calls || n_calls < min_calls / size_hysteresis)
        return n_calls >= min_calls;
    int previous = previous_group(groups, group);
    for (size_t other = 0; previous && other < groups->n_nodes; other++)
        if (groups->items[other].n_calls > n_calls && previous_group(groups, other) == previous)
            return false;
    return previous;
}

static size_t number_groups(const struct groups *groups, int *numbers)
{
    float largest = 0;
    for (size_t group = 0; group < groups->n_nodes; group++)
        largest = larger(largest, groups->items[group].n_calls);
    double min_calls = fmin(largest, groups->min_calls);
    size_t n_groups = 0;
    for (size_t group = 0; group < groups->n_nodes; group++) {
        if (groups->items[group].n_calls == 0)
            continue;
        int number = is_large_enough(groups, group, min_calls) ? (int)n_groups++ : -1;
        FOR_NODES (node, groups, group)
            numbers[node] = number;
    }
    return n_groups;
}

size_t groups_find(const struct gram *gram, const struct graph *graph,
                   const struct inliers *inliers, const struct grouping *grouping, int *groups)
{
    size_t n = gram->n;
    struct groups all = {.gram = gram,
                         .graph = graph,
                         .inliers = inliers,
                         .settings = grouping,
                         .n_nodes = n,
                         .min_calls = min_type_calls(vector_sum(inliers->weights, n)),
                         .items = NEW_ARRAY(struct group, n),
                         .of_nodes = NEW_ARRAY(size_t, n),
                         .next_nodes = NEW_ARRAY(size_t, n),
                         .weights = NEW_ARRAY(float, graph->starts[n]),
                         .tallies = NEW_ARRAY(float, n)};
    begin_with_single_nodes(&all);
    while (merge_linked(&all))
        ;
    close_false_gaps(&all);
    size_t n_groups = number_groups(&all, groups);
    free(all.items);
    free(all.of_nodes);
    free(all.next_nodes);
    free(all.weights);
    free(all.tallies);
    return n_groups;
}
