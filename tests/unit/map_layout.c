/* What a user sees of the map: whether each kind of call is one bundle of unbroken trajectories,
 * and whether the bundles stay where they are. */
#include "core/map/map.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"
#include "tests/support/check.h"

#include <stdlib.h>

enum {
    N_KINDS = 5,
    WINDOW = 800,
    MAX_CALL_SLICES = 16,
};

struct singer {
    bool whistles;
    struct random random;
    uint64_t n_calls;
    double time_s;
};

/* Flat, up, down, a chevron and a step, in rows from the call's own pitch. */
static double whistle_offset_rows(int kind, double share)
{
    const double offsets[N_KINDS] = {0, 12 * share, -12 * share, 12 * sin(M_PI * share),
                                     share < 0.5 ? 0 : -14};
    return offsets[kind];
}

/* Each syllable has two of three notes, so none of its slices is its own. */
static double syllable_level_db(int kind, double share, int row)
{
    static const int notes[N_KINDS][2] = {{0, 1}, {0, 2}, {1, 2}, {1, 0}, {2, 1}};
    int note = notes[kind][share >= 0.5];
    return 25 + 15 * cos(2 * M_PI * row / (9 + 6 * note));
}

/* Writes a call of a random kind, pitch, level and length, and returns its number of slices. Its
 * kind is the remainder of its number, and it has no label for the map to profit from. */
static size_t sing(struct singer *singer, struct map_point *points)
{
    struct random *random = &singer->random;
    int kind = (int)random_index(random, N_KINDS);
    size_t n = MAX_CALL_SLICES - random_index(random, 5);
    double pitch_row = random_between(random, 20, 44), gain = random_between(random, 0.7, 1);
    singer->n_calls++;
    for (size_t i = 0; i < n; i++) {
        points[i] = (struct map_point){.position = (uint32_t)i,
                                       .call = singer->n_calls * N_KINDS + (uint64_t)kind,
                                       .time_s = singer->time_s};
        double share = ((double)i + 0.5) / (double)n;
        double ridge_row =
            pitch_row + whistle_offset_rows(kind, share) + 0.2 * random_normal(random);
        for (int row = 0; row < GRID_ROWS; row++)
            points[i].slice.cells[row] =
                (uint8_t)(singer->whistles ? gain * 40 * exp(-pow(row - ridge_row, 2) / 2)
                                           : gain * syllable_level_db(kind, share, row) +
                                                 random_between(random, 0, 8));
    }
    return n;
}

static int kind_of(const struct map_point *point)
{
    return (int)(point->call % N_KINDS);
}

/* One step, with whole calls of at least so many slices. */
static void step(struct map *map, struct singer *singer, size_t n_slices)
{
    struct map_point *points = NEW_ARRAY(struct map_point, n_slices + MAX_CALL_SLICES);
    size_t n = 0;
    while (n < n_slices)
        n += sing(singer, points + n);
    assert_true(map_step(map, points, n, -INFINITY));
    free(points);
}

static void step_by_calls(struct map *map, struct singer *singer, size_t n_calls)
{
    for (size_t i = 0; i < n_calls; i++)
        step(map, singer, 1);
}

static struct map *empty_map(const struct singer *singer, int dimensions, bool is_plain)
{
    return map_create(&(struct map_settings){.window_slices = WINDOW,
                                             .perplexity = 30,
                                             .dimensions = dimensions,
                                             .thin_ridges = singer->whistles,
                                             .has_plain_features = is_plain});
}

struct layout {
    place centres[N_KINDS];
    double radius;
    double neighbour_share; /* of dots whose nearest of another call is of their kind */
    double leap_share;      /* of dots that are a quarter of the radius from the one before */
};

static size_t nearest_of_another_call(struct map_view view, size_t index)
{
    size_t nearest = index;
    float least = INFINITY;
    for (size_t other = 0; other < view.n; other++) {
        float distance = place_squared(view.places[index] - view.places[other]);
        if (view.points[other].call != view.points[index].call && distance < least) {
            least = distance;
            nearest = other;
        }
    }
    return nearest;
}

static struct layout layout_of(const struct map *map)
{
    struct map_view view = map_view(map);
    struct layout layout = {0};
    place centre = {0};
    float counts[N_KINDS] = {0};
    for (size_t i = 0; i < view.n; i++) {
        centre += view.places[i] / (float)view.n;
        layout.centres[kind_of(&view.points[i])] += view.places[i];
        counts[kind_of(&view.points[i])]++;
    }
    for (int kind = 0; kind < N_KINDS; kind++)
        layout.centres[kind] /= counts[kind];
    for (size_t i = 0; i < view.n; i++)
        layout.radius += place_squared(view.places[i] - centre) / (double)view.n;
    layout.radius = sqrt(layout.radius);
    for (size_t i = 0; i < view.n; i++) {
        const struct map_point *point = &view.points[i];
        layout.neighbour_share +=
            (kind_of(&view.points[nearest_of_another_call(view, i)]) == kind_of(point)) /
            (double)view.n;
        if (i && point_follows(point, point - 1))
            layout.leap_share +=
                (sqrtf(place_squared(view.places[i] - view.places[i - 1])) > layout.radius / 4) /
                (double)view.n;
    }
    return layout;
}

static void assert_readable(const struct map *map)
{
    struct layout layout = layout_of(map);
    assert_between(layout.neighbour_share, 0.97, 1.001);
    assert_between(layout.leap_share, 0, 0.02);
}

static void assert_kinds_stayed(const struct map *map, const struct layout *before)
{
    struct layout after = layout_of(map);
    for (int kind = 0; kind < N_KINDS; kind++)
        assert_between(sqrtf(place_squared(after.centres[kind] - before->centres[kind])) /
                           before->radius,
                       0, 0.25);
}

TEST(each_kind_of_whistle_or_syllable_is_a_bundle_of_unbroken_trajectories)
{
    for (int variant = 0; variant < 4; variant++) {
        struct singer singer = {.whistles = variant % 2, .random = {1 + (uint64_t)variant}};
        struct map *map = empty_map(&singer, 2 + variant / 2, false);
        step_by_calls(map, &singer, 150);
        assert_readable(map);
        map_destroy(map);
    }
}

TEST(a_burst_keeps_the_layout_even_if_it_outruns_the_window)
{
    for (int whistles = 0; whistles < 2; whistles++) {
        struct singer singer = {.whistles = whistles, .random = {5}};
        struct map *map = empty_map(&singer, 2, false);
        step_by_calls(map, &singer, 200);
        for (size_t n_slices = WINDOW / 2; n_slices <= 4 * (size_t)WINDOW; n_slices *= 2) {
            struct layout before = layout_of(map);
            step(map, &singer, n_slices);
            assert_kinds_stayed(map, &before);
            assert_readable(map);
        }
        map_destroy(map);
    }
}

TEST(a_first_window_that_comes_all_at_once_is_readable)
{
    for (int whistles = 0; whistles < 2; whistles++) {
        struct singer singer = {.whistles = whistles, .random = {9}};
        struct map *map = empty_map(&singer, 2, false);
        step(map, &singer, WINDOW);
        assert_readable(map);
        map_destroy(map);
    }
}

TEST(the_layout_outlasts_skipped_slices_and_an_expired_window)
{
    struct singer singer = {.whistles = true, .random = {10}};
    struct map *map = empty_map(&singer, 2, false);
    step_by_calls(map, &singer, 200);
    struct layout before = layout_of(map);
    uint64_t next_slice = map_view(map).first_slice + WINDOW;

    map_skip(map, 12345);
    assert_int_equal(map_view(map).n, 0);
    step(map, &singer, WINDOW / 2);
    assert_int_equal(map_view(map).first_slice, next_slice + 12345);
    assert_between(map_view(map).n, WINDOW / 2.0, WINDOW / 2.0 + MAX_CALL_SLICES);
    assert_int_equal(map_links(map)->n_points, map_view(map).n);
    assert_kinds_stayed(map, &before);

    singer.time_s = 100;
    assert_true(map_step(map, NULL, 0, 50));
    assert_int_equal(map_view(map).n, 0);
    step_by_calls(map, &singer, 40);
    assert_true(map_view(map).points[0].time_s == 100);
    assert_kinds_stayed(map, &before);
    map_destroy(map);
}

TEST(a_tangle_saved_with_plain_features_resumes_in_place_and_comes_apart)
{
    struct singer singer = {.whistles = true, .random = {11}};
    struct map *plain = empty_map(&singer, 2, true);
    step_by_calls(plain, &singer, 150);
    assert_between(layout_of(plain).neighbour_share, 0, 0.7);
    struct map_view saved = map_view(plain);

    struct map *map = empty_map(&singer, 2, false);
    map_resume(map, &saved);
    assert_int_equal(map_view(map).first_slice, saved.first_slice);
    assert_memory_equal(map_view(map).places, saved.places, saved.n * sizeof *saved.places);
    step_by_calls(map, &singer, 150);
    assert_readable(map);
    map_destroy(map);
    map_destroy(plain);
}

TEST(a_silent_call_or_one_longer_than_the_window_has_finite_places)
{
    static struct map_point silent[2 * WINDOW];
    for (uint32_t i = 0; i < COUNT_OF(silent); i++)
        silent[i].position = i;
    for (int whistles = 0; whistles < 2; whistles++) {
        struct singer singer = {.whistles = whistles, .random = {12}};
        struct map *map = empty_map(&singer, 2, false);
        for (int round = 0; round < 2; round++) {
            assert_true(map_step(map, silent, COUNT_OF(silent), -INFINITY));
            assert_int_equal(map_view(map).points[0].position, WINDOW);
            step_by_calls(map, &singer, 3);
            for (size_t i = 0; i < WINDOW; i++)
                assert_between(place_squared(map_view(map).places[i]), 0, 1e6);
        }
        map_destroy(map);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_whistle_or_syllable_is_a_bundle_of_unbroken_trajectories),
        cmocka_unit_test(a_burst_keeps_the_layout_even_if_it_outruns_the_window),
        cmocka_unit_test(a_first_window_that_comes_all_at_once_is_readable),
        cmocka_unit_test(the_layout_outlasts_skipped_slices_and_an_expired_window),
        cmocka_unit_test(a_tangle_saved_with_plain_features_resumes_in_place_and_comes_apart),
        cmocka_unit_test(a_silent_call_or_one_longer_than_the_window_has_finite_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
