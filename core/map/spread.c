#include "core/map/spread.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    UNNAMED = -1,
    MOST_PASSES = 10,
};
/* A call has one vote, shared among its slices' neighbours, and two for the example that it is most
 * like, in so far as it is like that. With fewer votes than this it stays unnamed. */
static const float least_support = 0.05F;
static const float example_weight = 2;
static const double unlike = 0.7, alike = 0.9; /* similarities */

/* A call in the window. Names are indices of examples: the first with that name. */
struct member {
    uint64_t call;
    size_t first, end; /* its points */
    int name, told_name;
    bool is_example;
    int likest_name;
    float likeness;
    float near_share; /* of its slices that have a slice of an example among their neighbours */
};

struct spread {
    const struct map *map;
    struct named_call *examples;
    size_t n_examples;
    struct features shapes;         /* of the examples */
    float (*anchors)[MAP_FEATURES]; /* their slices */
    size_t n_anchors;
    struct member *members;
    size_t n_members;
};

static int name_of_example(const struct spread *spread, size_t example)
{
    int first = 0;
    while (strcmp(spread->examples[first].name, spread->examples[example].name) != 0)
        first++;
    return first;
}

struct spread *spread_create(const struct map *map, enum shaping shaping,
                             const struct named_call *examples, size_t count)
{
    struct spread *spread = NEW(struct spread);
    *spread = (struct spread){.map = map,
                              .examples = memory_copy(examples, count, sizeof *examples),
                              .n_examples = count,
                              .shapes = features_create(shaping, count)};
    size_t capacity = 0;
    for (size_t example = 0; example < count; example++) {
        spread->shapes.traits[example] = shape_patch(shaping, &examples[example].patch,
                                                     features_vector(&spread->shapes, example));
        size_t n_slices;
        struct slice *slices = patch_to_slices(&examples[example].patch, &n_slices);
        RESERVE(spread->anchors, capacity, spread->n_anchors + n_slices);
        for (size_t i = 0; i < n_slices; i++)
            map_describe(map, &(struct map_point){.slice = slices[i], .position = (uint32_t)i},
                         spread->anchors[spread->n_anchors++]);
        free(slices);
    }
    return spread;
}

void spread_destroy(struct spread *spread)
{
    if (!spread)
        return;
    free(spread->members);
    free(spread->examples);
    free(spread->anchors);
    features_free(&spread->shapes);
    free(spread);
}

static struct member meet_call(const struct spread *spread, const struct map_point *points,
                               size_t first, size_t end)
{
    struct member member = {.call = points[first].call,
                            .first = first,
                            .end = end,
                            .name = UNNAMED,
                            .told_name = UNNAMED};
    for (size_t example = 0; example < spread->n_examples; example++)
        if (spread->examples[example].call == member.call) {
            member.name = name_of_example(spread, example);
            member.is_example = true;
        }

    struct patch patch = slices_to_patch(&points[first].slice, end - first, sizeof *points);
    float vector[PATCH_CELLS];
    float similarity;
    struct traits traits = shape_patch(spread->shapes.shaping, &patch, vector);
    member.likest_name =
        name_of_example(spread, features_nearest(&spread->shapes, vector, traits, &similarity));
    member.likeness = (float)clamp((similarity - unlike) / (alike - unlike), 0, 1);
    for (size_t point = first; point < end; point++) {
        size_t anchor = 0;
        while (anchor < spread->n_anchors &&
               !map_is_near(spread->map, point, spread->anchors[anchor]))
            anchor++;
        member.near_share += anchor < spread->n_anchors ? 1 / (float)(end - first) : 0;
    }
    return member;
}

/* Lists the window's calls anew, keeping what is known of those that stayed. Returns each point's
 * member. */
static size_t *refresh_members(struct spread *spread, struct map_view view)
{
    struct member *members = NEW_ARRAY(struct member, view.n);
    size_t *point_members = NEW_ARRAY(size_t, view.n);
    size_t n_members = 0;
    size_t old = 0;
    for (size_t first = 0, end; first < view.n; first = end, n_members++) {
        uint64_t call = view.points[first].call;
        for (end = first; end < view.n && view.points[end].call == call; end++)
            point_members[end] = n_members;
        while (old < spread->n_members && spread->members[old].call != call)
            old++;
        if (old == spread->n_members) {
            members[n_members] = meet_call(spread, view.points, first, end);
            continue;
        }
        members[n_members] = spread->members[old];
        members[n_members].first = first;
        members[n_members].end = end;
    }
    free(spread->members);
    spread->members = members;
    spread->n_members = n_members;
    return point_members;
}

static int elect(const struct spread *spread, const struct member *member,
                 const size_t *point_members, float *votes)
{
    const struct links *links = map_links(spread->map);
    memset(votes, 0, spread->n_examples * sizeof *votes);
    votes[member->likest_name] = example_weight * member->likeness * member->near_share;
    float scale = (float)links->n_points / (float)(member->end - member->first);
    for (size_t i = links->starts[member->first]; i < links->starts[member->end]; i++) {
        const struct member *neighbour = &spread->members[point_members[links->items[i].to]];
        if (neighbour != member && neighbour->name != UNNAMED)
            votes[neighbour->name] += scale * links->items[i].probability;
    }
    size_t best = vector_peak(votes, spread->n_examples);
    return votes[best] >= least_support ? (int)best : member->name;
}

void spread_update(struct spread *spread, spread_listener_fn *listener, void *user)
{
    if (!spread->n_examples)
        return;
    struct map_view view = map_view(spread->map);
    size_t *point_members = refresh_members(spread, view);
    float *votes = NEW_ARRAY(float, spread->n_examples);
    struct member *end = spread->members + spread->n_members;
    for (int pass = 0, n_changed = 1; pass < MOST_PASSES && n_changed; pass++) {
        n_changed = 0;
        for (struct member *member = spread->members; member < end; member++) {
            /* What is left of a call that is leaving the window may be like anything. */
            if (member->is_example || view.points[member->first].position > 0)
                continue;
            int name = elect(spread, member, point_members, votes);
            n_changed += name != member->name;
            member->name = name;
        }
    }
    for (struct member *member = spread->members; member < end; member++) {
        if (member->name != member->told_name)
            listener(user, member->call, spread->examples[member->name].name);
        member->told_name = member->name;
    }
    free(votes);
    free(point_members);
}

const char *spread_name(const struct spread *spread, uint64_t call)
{
    for (size_t i = 0; i < spread->n_members; i++)
        if (spread->members[i].call == call && spread->members[i].name != UNNAMED)
            return spread->examples[spread->members[i].name].name;
    return NULL;
}
