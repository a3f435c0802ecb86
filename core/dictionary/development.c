#include "core/dictionary/development.h"

#include "core/dictionary/inliers.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    /* These count the calls of one type. */
    WINDOW_CALLS = 100,     /* that stand for its beginning, and for its end */
    MIN_PARTED_CALLS = 200, /* so that one odd bout is no parting */
    STEP_CALLS = 10,
    MEAN_CALLS = 15,        /* of each side, which place a step */
    JUDGED_CALLS = 60,      /* whose separation says whether the sides are still apart */
    N_FIRST_CALLS = 20,     /* of a new type, which are compared with those before */
    N_EARLIER_CALLS = 600,  /* of any type */
    MIN_MISSING_CALLS = 30, /* that a new type would have had by then, at its later rate */
    STRAYS_ONE_IN = 20,     /* of its calls, which may come before that */
};

/* A new type grew out of an older one if this share of its first calls lie within so many
 * spacings (inliers.h) of it. A day's change is a few. */
static const float min_growth_share = 0.3F;
static const float max_growth_spacings = 4;
/* Separations, as the distance between two sides' means in standard deviations (d'). One cloud that
 * is cut in two has about 2.7. The sides must be one at first, and clearly two at last. */
static const double min_parted_separation = 4;
static const double min_final_separation = 7;
/* A few strays lie far from one cloud too. So the smaller side must have this share of the last
 * calls, and of earlier ones this much of the share that it has at last. */
static const double min_final_side_share = 0.08;
static const double min_kept_side_share = 0.3;

/* Calls in the order of time. */
struct run {
    const size_t *calls;
    size_t n;
};

struct following {
    const struct features *features;
    const size_t *order;
    const struct clustering_settings *settings;
    struct clustering *clustering;
};

/* Writes the places in the order that the type's calls have. */
static size_t list_places(const struct following *following, int type, size_t *places)
{
    size_t n = 0;
    for (size_t place = 0; place < following->features->n; place++)
        if (following->clustering->types[following->order[place]] == type)
            places[n++] = place;
    return n;
}

/* Which of its calls a type begins with, if it was missing before but for strays; otherwise n. */
static size_t find_beginning(const size_t *places, size_t n)
{
    size_t first = n / STRAYS_ONE_IN;
    double usual_pause = (double)(places[n - 1] - places[first] + 1) / (double)(n - first);
    while (first && (double)(places[first] - places[first - 1]) < MIN_MISSING_CALLS * usual_pause)
        first--;
    return n - first >= N_FIRST_CALLS && (double)places[first] >= MIN_MISSING_CALLS * usual_pause
               ? first
               : n;
}

static float similarity_between(const struct following *following, size_t place, size_t other_place)
{
    const struct features *features = following->features;
    size_t call = following->order[place];
    return features_similarity(features, following->order[other_place],
                               features_vector(features, call), &features->traits[call]);
}

/* The type that these calls, from a type's first on, grew out of; or -1.
 */
static int find_origin(const struct following *following, const size_t *places, size_t n)
{
    const int *types = following->clustering->types;
    float *votes = NEW_ARRAY(float, following->clustering->n_types);
    n = size_min(n, WINDOW_CALLS);
    for (size_t i = 0; i < N_FIRST_CALLS; i++) {
        float own[WINDOW_CALLS];
        for (size_t other = 0; other < n; other++)
            own[other] = similarity_between(following, places[i], places[other]);
        vector_sort(own, n);
        float nearest =
            max_growth_spacings * spacing_of(following->features->shaping, own[n - MIN_TYPE_CALLS]);
        int origin = -1;
        for (size_t place = size_less(places[0], N_EARLIER_CALLS);
             place < places[N_FIRST_CALLS - 1]; place++) {
            int type = types[following->order[place]];
            if (type < 0 || type == types[following->order[places[0]]])
                continue;
            float distance = distance_of(similarity_between(following, places[i], place));
            origin = distance < nearest ? type : origin;
            nearest = smaller(distance, nearest);
        }
        if (origin >= 0)
            votes[origin]++;
    }
    size_t most = vector_peak(votes, following->clustering->n_types);
    int origin = votes[most] >= min_growth_share * N_FIRST_CALLS ? (int)most : -1;
    free(votes);
    return origin;
}

static void join_to_origins(struct following *following, size_t *places)
{
    for (int type = (int)following->clustering->n_types; type--;) {
        size_t n = list_places(following, type, places);
        size_t first = find_beginning(places, n);
        int origin = first < n ? find_origin(following, places + first, n - first) : -1;
        if (origin >= 0)
            clustering_join_types(following->clustering, following->features->n, type, origin);
    }
}

/* The two means of the run's calls, by their sides. */
static struct features average_sides(const struct features *features, struct run run,
                                     const int *sides)
{
    struct features own = features_select(features, run.calls, run.n);
    struct features means = features_create(features->shaping, 2);
    features_average(&own, sides, &means);
    features_free(&own);
    return means;
}

/* Writes how much nearer each call is to the second mean than to the first, and if `sides` is
 * given, whether it is nearer. */
static void place_between(const struct features *features, struct run run,
                          const struct features *means, float *positions, int *sides)
{
    for (size_t i = 0; i < run.n; i++) {
        const float *vector = features_vector(features, run.calls[i]);
        const struct traits *traits = &features->traits[run.calls[i]];
        positions[i] = features_similarity(means, 1, vector, traits) -
                       features_similarity(means, 0, vector, traits);
        if (sides)
            sides[i] = positions[i] > 0;
    }
}

/* Of the two sides' positions; 0 if one side has less than this share of the calls, or none. */
static double separation(const float *positions, const int *sides, size_t n, double min_share)
{
    double counts[2] = {0}, sums[2] = {0}, squares[2] = {0};
    for (size_t i = 0; i < n; i++) {
        counts[sides[i]]++;
        sums[sides[i]] += positions[i];
        squares[sides[i]] += positions[i] * positions[i];
    }
    if (fmin(counts[0], counts[1]) < fmax(1, min_share * (double)n))
        return 0;
    double first = sums[0] / counts[0], second = sums[1] / counts[1];
    double variance =
        (squares[0] / counts[0] - first * first + squares[1] / counts[1] - second * second) / 2;
    return (second - first) / sqrt(fmax(variance, 1e-12));
}

/* Of a window's calls, when each goes to the nearer mean. */
static double separation_by(const struct features *features, const size_t *calls,
                            const struct features *means, double min_share, int *sides)
{
    float positions[WINDOW_CALLS];
    place_between(features, (struct run){calls, WINDOW_CALLS}, means, positions, sides);
    return separation(positions, sides, WINDOW_CALLS, min_share);
}

/* The means of the two largest groups that the window has, clustered alone. They number 0 if it is
 * one group. */
static struct features find_sides(const struct following *following, struct run window)
{
    struct features own = features_select(following->features, window.calls, window.n);
    struct clustering alone = cluster_calls(&own, following->settings, NULL);
    struct features means = {0};
    if (alone.n_types > 1) {
        float sizes[WINDOW_CALLS] = {0};
        for (size_t i = 0; i < window.n; i++)
            if (alone.types[i] >= 0)
                sizes[alone.types[i]]++;
        int largest = (int)vector_peak(sizes, alone.n_types);
        sizes[largest] = 0;
        int second = (int)vector_peak(sizes, alone.n_types);
        for (size_t i = 0; i < window.n; i++)
            alone.types[i] = alone.types[i] == largest ? 0 : alone.types[i] == second ? 1 : -1;
        means = average_sides(following->features, window, alone.types);
    }
    clustering_free(&alone);
    features_free(&own);
    return means;
}

/* The mean of each side's earliest calls from `first` on. */
static struct features earliest_means(const struct features *features, struct run run, size_t first,
                                      const int *sides)
{
    size_t calls[2 * MEAN_CALLS], counts[2] = {0};
    int own_sides[2 * MEAN_CALLS];
    struct run earliest = {calls, 0};
    for (size_t i = first; i < run.n && earliest.n < COUNT_OF(calls); i++)
        if (counts[sides[i]]++ < MEAN_CALLS) {
            own_sides[earliest.n] = sides[i];
            calls[earliest.n++] = run.calls[i];
        }
    return average_sides(features, earliest, own_sides);
}

/* Follows two sides back from `first`, for as long as they are apart, and writes them. Each step is
 * placed by the calls just after it, so that the sides may drift. Returns the first call on one. */
static size_t follow_back(const struct features *features, struct run run, size_t first,
                          double min_share, int *sides)
{
    float *positions = NEW_ARRAY(float, run.n);
    size_t end_of_placed = first;
    for (bool are_apart = true; are_apart && first >= WINDOW_CALLS + STEP_CALLS;) {
        struct features means = earliest_means(features, run, first, sides);
        first -= STEP_CALLS;
        place_between(features, (struct run){run.calls + first, STEP_CALLS}, &means,
                      positions + first, sides + first);
        features_free(&means);
        are_apart = first + JUDGED_CALLS > end_of_placed ||
                    separation(positions + first, sides + first, JUDGED_CALLS, min_share) >=
                        min_parted_separation;
        first += are_apart ? 0 : JUDGED_CALLS / 2;
    }
    free(positions);
    return first;
}

/* Writes the sides of the calls after a parting, and returns the first of those; or run.n if there
 * is no parting. */
static size_t find_parting(const struct following *following, struct run run, int *sides)
{
    const struct features *features = following->features;
    size_t last = run.n - WINDOW_CALLS;
    struct features means = find_sides(following, (struct run){run.calls + last, WINDOW_CALLS});
    bool are_two =
        means.n && separation_by(features, run.calls + last, &means, min_final_side_share,
                                 sides + last) >= min_final_separation;
    features_free(&means);
    if (!are_two)
        return run.n;
    double second_share = 0;
    for (size_t i = last; i < run.n; i++)
        second_share += (double)sides[i] / WINDOW_CALLS;
    double min_share = min_kept_side_share * fmin(second_share, 1 - second_share);
    size_t first = follow_back(features, run, last, min_share, sides);
    means = earliest_means(features, run, first, sides);
    bool were_one =
        separation_by(features, run.calls, &means, min_share, sides) < min_parted_separation;
    features_free(&means);
    return were_one && run.n - first >= MIN_PARTED_CALLS ? first : run.n;
}

/* Whether a side's latest calls differ from the type's first. If they do not, the
 * other side has budded off a type that goes on as it was. */
static bool has_changed(const struct features *features, struct run run, const int *sides, int side)
{
    size_t calls[2 * WINDOW_CALLS];
    int is_late[2 * WINDOW_CALLS] = {0};
    memcpy(calls, run.calls, WINDOW_CALLS * sizeof *calls);
    struct run both = {calls, WINDOW_CALLS};
    for (size_t i = run.n - WINDOW_CALLS; i < run.n; i++)
        if (sides[i] == side) {
            is_late[both.n] = 1;
            calls[both.n++] = run.calls[i];
        }
    struct features means = average_sides(features, both, is_late);
    float positions[2 * WINDOW_CALLS];
    place_between(features, both, &means, positions, NULL);
    features_free(&means);
    return separation(positions, is_late, both.n, 0) >= min_parted_separation;
}

static void part_type(struct following *following, int type, struct run run, int *sides)
{
    size_t first = find_parting(following, run, sides);
    struct clustering *clustering = following->clustering;
    for (int side = 0; first < run.n && side < 2; side++) {
        if (!has_changed(following->features, run, sides, side))
            continue;
        int child =
            clustering_add_type(clustering, (struct found_type){.standing = STANDING_APART,
                                                                .parent = type,
                                                                .first_call = run.calls[first]});
        for (size_t i = first; i < run.n; i++)
            if (sides[i] == side)
                clustering->types[run.calls[i]] = child;
    }
}

void development_follow(const struct features *features, const size_t *order,
                        const struct clustering_settings *settings, struct clustering *clustering)
{
    struct following following = {features, order, settings, clustering};
    size_t *calls = NEW_ARRAY(size_t, features->n);
    int *sides = NEW_ARRAY(int, features->n);
    join_to_origins(&following, calls);
    /* Children are added at the end, and so are followed in their turn. */
    for (int type = 0; type < (int)clustering->n_types; type++) {
        size_t n = list_places(&following, type, calls);
        for (size_t i = 0; i < n; i++)
            calls[i] = order[calls[i]];
        if (n >= WINDOW_CALLS + MIN_PARTED_CALLS)
            part_type(&following, type, (struct run){calls, n}, sides);
    }
    free(sides);
    free(calls);
}
