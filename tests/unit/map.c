#include "core/map/map.h"
#include "core/map/affinity.h"
#include "core/map/align.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"
#include "tests/support/check.h"
#include "tests/support/divergence.h"

#include <stdlib.h>

enum {
    N_TYPES = 5,
    CALL_SLICES = 10,
    WINDOW = 500,
};

/* One call: a noisy bump whose path through the rows depends on the type. */
static void make_call(struct map_point *points, uint64_t call, struct random *random)
{
    int type = (int)random_index(random, N_TYPES);
    for (int i = 0; i < CALL_SLICES; i++) {
        points[i] = (struct map_point){.position = (uint32_t)i, type + 1, call, (double)call};
        for (int row = 0; row < GRID_ROWS; row++)
            points[i].slice.cells[row] =
                (uint8_t)(40 * exp(-pow(row - 6 - 11 * type - 0.5 * i, 2) / 8) +
                          random_between(random, 0, 8));
    }
}

static void feed(struct map *map, uint64_t first_call, size_t n_calls)
{
    struct random random = {first_call};
    for (uint64_t call = first_call; call < first_call + n_calls; call++) {
        struct map_point points[CALL_SLICES];
        make_call(points, call, &random);
        assert_true(map_step(map, points, CALL_SLICES, -INFINITY));
    }
}

static struct map *filled_map(size_t window, int dimensions, size_t n_calls)
{
    struct map *map = map_create(&(struct map_settings){window, 20, dimensions, false});
    feed(map, 1, n_calls);
    return map;
}

TEST(the_gradient_matches_finite_differences)
{
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        enum {
            N = 70
        };
        struct map *map = filled_map(N, dimensions, 9);
        const struct links *links = map_links(map);
        struct random random = {1};
        place places[N] = {0};
        place gradient[N];
        for (size_t i = 0; i < (size_t)N * (size_t)dimensions; i++)
            places[i % N][i / N] = (float)(2 * random_normal(&random));
        struct repulsion *exact = repulsion_create(N, 0);
        repulsion_sort(exact, places, N);
        tsne_gradient(links, exact, places, 1, gradient);
        for (size_t i = 0; i < (size_t)N * 3; i++) {
            place *point = &places[i % N];
            place original = *point;
            (*point)[i / N] += 0x1p-8F;
            double above = tsne_divergence(links, places);
            (*point)[i / N] -= 0x1p-7F;
            double below = tsne_divergence(links, places);
            *point = original;
            assert_near(gradient[i % N][i / N], (above - below) * 0x1p7, 2e-6);
        }
        repulsion_destroy(exact);
        map_destroy(map);
    }
}

TEST(the_tree_and_its_vector_loop_agree_with_a_plain_sum)
{
    enum {
        N = 1003
    };
    static place places[N], forces[N];
    struct random random = {1};
    for (size_t i = 0; i < (size_t)N * 2; i++)
        places[i % N][i / N] = (float)(i % 9 ? 15 * random_normal(&random) : 3);
    for (int is_exact = 0; is_exact < 2; is_exact++) {
        struct repulsion *repulsion = repulsion_create(N, is_exact ? 0 : 0.5F);
        repulsion_sort(repulsion, places, N);
        double total = repulsion_push(repulsion, places, forces);
        double true_total = -N, error = 0, size = 0;
        for (size_t a = 0; a < N; a++) {
            place force = {0};
            for (size_t b = 0; b < N; b++) {
                float closeness = 1 / (1 + place_squared(places[a] - places[b]));
                force += closeness * closeness * (places[a] - places[b]);
                true_total += closeness;
            }
            error += place_squared(force - forces[a]);
            size += place_squared(force);
        }
        assert_near(total / true_total, 1, is_exact ? 1e-5 : 0.03);
        assert_between(sqrt(error / size), 0, is_exact ? 1e-5 : 0.03);
        repulsion_destroy(repulsion);
    }
}

TEST(updated_affinities_equal_fresh_ones)
{
    enum {
        N = 200,
        DIMENSIONS = 8
    };
    struct affinity *rolling = affinity_create(N, DIMENSIONS, 10);
    struct affinity *fresh = affinity_create(N, DIMENSIONS, 10);
    struct random random = {1};
    for (size_t number = 0; number < 5 * (size_t)N; number++) {
        float vector[DIMENSIONS];
        for (int i = 0; i < DIMENSIONS; i++)
            vector[i] = (float)random_normal(&random);
        if (number >= N)
            affinity_remove(rolling, number % N);
        affinity_put(rolling, number % N, vector);
        if (number >= 4 * (size_t)N)
            affinity_put(fresh, number % N, vector);
        if (random_index(&random, 7) == 0)
            affinity_update(rolling);
    }
    affinity_update(rolling);
    affinity_update(fresh);
    for (size_t slot = 0; slot < N; slot++) {
        struct neighbours a = affinity_of(rolling, slot);
        struct neighbours b = affinity_of(fresh, slot);
        float of_a[MAX_NEIGHBOURS], of_b[MAX_NEIGHBOURS];
        affinity_probabilities(rolling, slot, of_a);
        affinity_probabilities(fresh, slot, of_b);
        double entropy = 0;
        for (size_t i = 0; i < size_min(a.n, b.n); i++) {
            assert_int_equal(a.slots[i], b.slots[i]);
            assert_near(of_a[i], of_b[i], 0.02);
            entropy -= of_a[i] * logf(of_a[i]);
        }
        assert_between(exp(entropy), 8, 10.1); /* the perplexity, less the neglected tail */
    }
    affinity_destroy(rolling);
    affinity_destroy(fresh);
}

TEST(the_map_stays_true_steady_and_as_good_as_a_fresh_fit)
{
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        struct map *map = filled_map(WINDOW, dimensions, 300);
        struct map_view view = map_view(map);
        static place before[WINDOW];
        memcpy(before, view.places, sizeof before);
        feed(map, 301, 1);
        view = map_view(map);
        assert_int_equal(view.first_slice, 301 * CALL_SLICES - WINDOW);
        assert_int_equal(view.step, 301);

        float moves[WINDOW];
        double squares = 0, n_right = 0;
        for (size_t a = 0; a < WINDOW; a++) {
            squares += place_squared(view.places[a]);
            moves[a] = a + CALL_SLICES < WINDOW
                           ? sqrtf(place_squared(view.places[a] - before[a + CALL_SLICES]))
                           : 1e9F;
            size_t nearest = (a + WINDOW / 2) % WINDOW;
            for (size_t b = 0; b < WINDOW; b++)
                if (view.points[b].call != view.points[a].call &&
                    place_squared(view.places[a] - view.places[b]) <
                        place_squared(view.places[a] - view.places[nearest]))
                    nearest = b;
            n_right += view.points[nearest].label == view.points[a].label;
            assert_true(dimensions == 3 || view.places[a][2] == 0);
        }
        assert_between(n_right / WINDOW, 0.98, 1);
        assert_between(vector_quantile(moves, WINDOW, 0.5) / sqrt(squares / WINDOW), 0, 0.01);
        tsne_fit(map_links(map), dimensions, before);
        assert_between(tsne_divergence(map_links(map), view.places) /
                           tsne_divergence(map_links(map), before),
                       0, 1.1);
        map_destroy(map);
    }
}

TEST(one_equal_or_too_many_points_and_expiry_are_no_trouble)
{
    static struct map_point same[3 * WINDOW];
    struct map *map = map_create(&(struct map_settings){WINDOW, 30, 2, true});
    static const size_t counts[] = {1, 1, 5, COUNT_OF(same), 20};
    uint64_t total = 0;
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        assert_true(map_step(map, same, counts[c], -1));
        total += counts[c];
        struct map_view view = map_view(map);
        assert_int_equal(view.n, size_min(total, WINDOW));
        assert_int_equal(view.first_slice + view.n, total);
        for (size_t i = 0; i < view.n; i++)
            assert_between(place_squared(view.places[i]), 0, 1e6);
    }
    assert_false(map_step(map, NULL, 0, -1));
    feed(map, 1, 3);
    assert_true(map_step(map, NULL, 0, 2.5));
    assert_int_equal(map_view(map).n, CALL_SLICES);
    assert_true(map_step(map, NULL, 0, 99));
    assert_int_equal(map_view(map).n, 0);
    map_destroy(map);
}

TEST(alignment_takes_out_a_turn_and_a_shift)
{
    place before[] = {{1, 0, 0}, {-1, 2, 0}, {0, -2, 0}};
    place turned[3];
    place velocities[3] = {{0, 1, 0}};
    for (int i = 0; i < 3; i++)
        turned[i] = (place){5 + 0.8F * before[i][0] - 0.6F * before[i][1],
                            0.6F * before[i][0] + 0.8F * before[i][1]};
    align_places(before, 3, turned, velocities, 3);
    for (int i = 0; i < 3; i++)
        assert_near(place_squared(turned[i] - before[i]), 0, 1e-5);
    assert_near(velocities[0][0], 0.6, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gradient_matches_finite_differences),
        cmocka_unit_test(the_tree_and_its_vector_loop_agree_with_a_plain_sum),
        cmocka_unit_test(updated_affinities_equal_fresh_ones),
        cmocka_unit_test(the_map_stays_true_steady_and_as_good_as_a_fresh_fit),
        cmocka_unit_test(one_equal_or_too_many_points_and_expiry_are_no_trouble),
        cmocka_unit_test(alignment_takes_out_a_turn_and_a_shift),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
