/* The map on the calls of a store, heard over and over: the time of a step, its divergence against
 * a fresh fit, and its steadiness. Writes one window's features and places, for a peer to start
 * from. */
#include "core/map/map.h"
#include "core/numbers.h"
#include "daemon/map/cage_map.h"
#include "daemon/store/open.h"
#include "daemon/store/training_sets.h"
#include "daemon/system/clock.h"
#include "tests/support/divergence.h"

#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WINDOW = 2000,
    STEP_SLICES = 20,
};

struct slice_loop {
    struct map_point *points;
    size_t n, capacity, next;
    bool thin_ridges;
};

static struct slice_loop read_slices(const char *folder)
{
    struct slice_loop slice_loop = {0};
    struct database *database = database_open_to_read(folder, &(struct error){0});
    size_t count = 0;
    struct dictionary_identity *identities = database ? stored_identities(database, &count) : NULL;
    if (!count)
        exit(1);
    slice_loop.thin_ridges = preset_detectors[identities[0].preset].kind == CALL_WHISTLE;
    struct training_set training_set = {0};
    stored_even_calls(database, stored_newest_pool(database, identities[0].id), SIZE_MAX >> 40,
                      &training_set);
    for (size_t i = 0; i < training_set.n; i++) {
        struct slice *slices = patch_to_slices(&training_set.calls[i]->patch, &count);
        RESERVE(slice_loop.points, slice_loop.capacity, slice_loop.n + count);
        points_of_call(slice_loop.points + slice_loop.n, slices, count, i, 0, 0);
        slice_loop.n += count;
        free(slices);
    }
    training_set_free(&training_set);
    free(identities);
    database_close(database);
    return slice_loop;
}

/* Takes in whole calls, of at least so many slices. Returns the CPU time. */
static double step(struct map *map, struct slice_loop *slice_loop, size_t n_slices)
{
    if (slice_loop->next + n_slices > slice_loop->n)
        slice_loop->next = 0;
    n_slices =
        trajectory_from(slice_loop->points, slice_loop->next + n_slices - 1, slice_loop->n).end -
        slice_loop->next;
    double began_s = thread_cpu_s();
    map_step(map, slice_loop->points + slice_loop->next, n_slices, -1);
    slice_loop->next += n_slices;
    return thread_cpu_s() - began_s;
}

static struct map *filled_map(struct slice_loop *slice_loop, size_t window)
{
    struct map *map = map_create(&(struct map_settings){.window_slices = window,
                                                        .perplexity = 30,
                                                        .dimensions = 2,
                                                        .thin_ridges = slice_loop->thin_ridges});
    for (int i = 0; i < 100; i++)
        step(map, slice_loop, window / 100);
    return map;
}

struct motion {
    double cpu_s, move_share, radius, turn_rad;
};

/* Means over the steps, but for the turn, which is their sum. A flip would show as a large move. */
static struct motion follow(struct map *map, struct slice_loop *slice_loop, size_t n_steps,
                            double *worst_move)
{
    struct motion motion = {0};
    for (size_t i = 0; i < n_steps; i++) {
        static place before[WINDOW];
        memcpy(before, map_view(map).places, sizeof before);
        uint64_t first_slice = map_view(map).first_slice;
        motion.cpu_s += step(map, slice_loop, STEP_SLICES) / (double)n_steps;
        const place *after = map_view(map).places;
        size_t n_left = map_view(map).first_slice - first_slice, n_stayed = WINDOW - n_left;
        float moves[WINDOW];
        double squares = 0, turn = 0;
        for (size_t point = 0; point < n_stayed; point++) {
            place from = before[point + n_left];
            moves[point] = sqrtf(place_squared(after[point] - from));
            squares += place_squared(from);
            turn += from[0] * after[point][1] - from[1] * after[point][0];
        }
        double radius = sqrt(squares / (double)n_stayed);
        double move_share = vector_quantile(moves, n_stayed, 0.5) / radius;
        *worst_move = fmax(*worst_move, move_share);
        motion.move_share += move_share / (double)n_steps;
        motion.radius += radius / (double)n_steps;
        motion.turn_rad += turn / squares;
    }
    return motion;
}

static void write_window(const struct map *map, const char *path)
{
    FILE *file = fopen(path, "wb");
    struct map_view view = map_view(map);
    for (size_t i = 0; file && i < view.n; i++) {
        float row[MAP_FEATURES + 2] = {view.places[i][0], view.places[i][1]};
        memcpy(row + 2, map_features(map, i), MAP_FEATURES * sizeof *row);
        fwrite(row, sizeof row, 1, file);
    }
    if (!file || fclose(file) != 0)
        exit(1);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: bench-map STORE_FOLDER N_STEPS WINDOW_FILE\n", stderr);
        return 2;
    }
    openblas_set_num_threads(1);
    struct slice_loop slice_loop = read_slices(argv[1]);
    struct map *map = filled_map(&slice_loop, WINDOW);
    double worst_move = 0;
    struct motion first = follow(map, &slice_loop, 1000, &worst_move);
    write_window(map, argv[3]);
    printf("step: %.2f ms\n", 1e3 * first.cpu_s);
    printf("KL divergence over a fresh fit's, after 1,000 steps and each 100 more:");
    for (int i = 0; i < 6; i++, follow(map, &slice_loop, 100, &worst_move)) {
        static place fresh[WINDOW];
        tsne_fit(map_links(map), 2, fresh);
        printf(" %.2f", tsne_divergence(map_links(map), map_view(map).places) /
                            tsne_divergence(map_links(map), fresh));
    }
    putchar('\n');

    struct map *wide = filled_map(&slice_loop, 10 * (size_t)WINDOW);
    double wide_s = 0;
    for (int i = 0; i < 20; i++)
        wide_s += step(wide, &slice_loop, STEP_SLICES) / 20;
    printf("a window ten times longer: %.1f x the time\n", wide_s / first.cpu_s);
    map_destroy(wide);

    size_t n_steps = strtoul(argv[2], NULL, 10);
    for (int part = 1; part <= 5; part++) {
        struct motion motion = follow(map, &slice_loop, n_steps / 5, &worst_move);
        printf("to step %zu: median move %.2f%% of the radius (worst step %.2f%%), radius %.1f, "
               "turned %.2f degrees\n",
               n_steps / 5 * (size_t)part, 100 * motion.move_share, 100 * worst_move, motion.radius,
               motion.turn_rad * 180 / M_PI);
    }
    map_destroy(map);
    free(slice_loop.points);
    return 0;
}
