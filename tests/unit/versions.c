/* Stored patches and exported dictionaries outlive the code that made them. These tests fail when
 * patches or a shaping change while their version stays the same.
 *
 * A fingerprint is a few random projections: sums of all the values, each with a seeded sign. A
 * change of Euclidean length d moves each sum by about d, so a tolerance can let rounding through,
 * which a hash could not. The frozen rows, and the inputs that they were taken from, never change:
 * a new version adds rows. */
#include "core/dictionary/learn.h"
#include "tests/support/check.h"
#include "tests/support/drawn.h"
#include "tests/support/heard.h"

#include <stdlib.h>

enum {
    N_PROJECTIONS = 5,
    N_SOUNDS = 4,
    N_DRAWN_PATCHES = 9,
};

struct fingerprint {
    const char *name; /* of a preset or a shaping */
    int version;
    const char *part;
    double sums[N_PROJECTIONS];
};

/* clang-format off */
static const struct fingerprint frozen_grids[] = {
    {"mouse", 1, "cells", {-386, -388, 954, -1036, -826}},
    {"mouse", 1, "durations", {-156.93999, 345.88, 244.74, 156.93999, 218.04}},
    {"mouse-pup", 1, "cells", {589, -375, -303, -1993, 17}},
    {"mouse-pup", 1, "durations", {-156.93999, 345.88, 244.74, 156.93999, 218.04}},
    {"rat", 1, "cells", {-80, 792, -292, -432, 680}},
    {"rat", 1, "durations", {-156.93999, 345.88, 244.74, 156.93999, 218.04}},
    {"finch", 1, "cells", {220, -2178, -204, -1892, 118}},
    {"finch", 1, "durations", {-178.97999, 403.77999, 222.6, 178.97999, 160.02}},
};

static const struct fingerprint frozen_shapings[] = {
    {"whistle", 1, "vectors", {-5.1868747, -0.65422533, 0.95991454, -3.3655787, -0.90678189}},
    {"whistle", 1, "traits", {3.1063942, 5.2722307, -12.390993, 22.349829, 6.9303742}},
    {"whistle", 1, "similarities", {-6.2691359, 1.728538, -1.5111413, -0.01698362, 0.08241784}},
    {"song", 1, "vectors", {2.0932841, 0.66871391, -2.2298449, -5.7974219, 2.1187747}},
    {"song", 1, "traits", {1.231877, 0.067548454, -2.7716839, 4.2790743, 0.6920951}},
    {"song", 1, "similarities", {-2.7944518, 0.53497219, -1.5699672, -0.38896308, 0.32269109}},
    {"whistle", 2, "vectors", {-3.6210263, -0.21346937, -3.4875945, -3.5405712, -1.738391}},
    {"whistle", 2, "traits", {0.98790538, 4.9372407, -8.4788092, 15.479957, 5.639232}},
    {"whistle", 2, "similarities", {-6.1244577, 3.4542054, 0.72206385, 0.97016326, -0.72042421}},
    {"song", 2, "vectors", {2.2469629, 0.94785757, -2.0644213, -5.9310181, 1.5741261}},
    {"song", 2, "traits", {2.4637541, 0.13509691, -5.5433677, 8.5581485, 1.3841902}},
    {"song", 2, "similarities", {-2.6788314, 0.39885809, -1.4934511, -0.34679053, 0.42974968}},
    {"plain", 1, "vectors", {3.8525384, 5.3107607, 1.2829986, 1.8908627, -2.5752277}},
    {"plain", 1, "traits", {0, 0, 0, 0, 0}},
    {"plain", 1, "similarities", {-2.2707626, 0.461252, -1.2170519, -0.39272345, 0.19291028}},
    {"plain", 2, "vectors", {2.5050395, 1.5688502, 3.4192427, -3.0829518, 2.7920258}},
    {"plain", 2, "traits", {0, 0, 0, 0, 0}},
    {"plain", 2, "similarities", {-12.525598, -1.104525, -2.4715431, 1.1987854, -0.30410722}},
    {"whistle", 3, "vectors", {1, 7, 1, -1, 1}},
    {"whistle", 3, "traits", {0.74393392, 9.8069322, -14.185935, 26.68084, 10.586369}},
    {"whistle", 3, "similarities", {-2.6252464, 0.72634074, -0.81153907, 1.4315559, 0.49702682}},
    {"song", 3, "vectors", {2.7072129, 1.8353394, -2.2254214, -7.0408154, 0.45200831}},
    {"song", 3, "traits", {3.5196483, 0.19299531, -7.9190972, 12.225927, 1.9774144}},
    {"song", 3, "similarities", {-5.1941348, 1.0405116, -2.1752941, -0.42057607, 0.10601852}},
};
/* clang-format on */

/* In levels. Another compiler or FFT rounds a few cells the other way, each by one level. */
static const double cell_tolerance = 8;
/* For values of about 1, which fused multiply-adds and the order of sums move by some 1e-6. */
static const double float_tolerance = 5e-5;

/* The frozen rows of one kind, and what to do when the code no longer gives them. */
struct frozen_table {
    const char *name;
    const struct fingerprint *rows;
    size_t n_rows;
    const char *advice;
};

static const struct frozen_table grids = {
    .name = "frozen_grids",
    .rows = frozen_grids,
    .n_rows = COUNT_OF(frozen_grids),
    .advice = "The same sound now gives another patch, which stored dictionaries would mislabel.\n"
              "If that is meant, raise GRID_VERSION in core/measure/patch.h.",
};

static const struct frozen_table shaped = {
    .name = "frozen_shapings",
    .rows = frozen_shapings,
    .n_rows = COUNT_OF(frozen_shapings),
    .advice = "Stored dictionaries need each released shaping as it was. Restore it, and add a\n"
              "shaping with the next version to enum shaping and shaping_ids in\n"
              "core/dictionary/shaping.[ch].",
};

static void project(struct fingerprint *fingerprint, const float *values, size_t count)
{
    struct random signs = {1};
    for (size_t i = 0; i < count; i++)
        for (size_t sum = 0; sum < N_PROJECTIONS; sum++)
            fingerprint->sums[sum] += random_bits(&signs) >> 63 ? values[i] : -values[i];
}

static const struct fingerprint *find_row(const struct frozen_table *table,
                                          const struct fingerprint *wanted)
{
    for (const struct fingerprint *row = table->rows; row < table->rows + table->n_rows; row++)
        if (strcmp(row->name, wanted->name) == 0 && row->version == wanted->version &&
            strcmp(row->part, wanted->part) == 0)
            return row;
    return NULL;
}

static void print_missing_row(const struct frozen_table *table, const struct fingerprint *taken)
{
    print_error("No fingerprint yet. Add this row to %s in tests/unit/versions.c:\n"
                "    {\"%s\", %d, \"%s\", {",
                table->name, taken->name, taken->version, taken->part);
    for (size_t sum = 0; sum < N_PROJECTIONS; sum++)
        print_error("%s%.8g", sum ? ", " : "", taken->sums[sum]);
    print_error("}},\n");
}

/* Says what is wrong instead of failing, so that one run prints every missing row. */
static bool matches(const struct frozen_table *table, struct fingerprint taken, const float *values,
                    size_t count, double tolerance)
{
    project(&taken, values, count);
    const struct fingerprint *frozen = find_row(table, &taken);
    if (!frozen) {
        print_missing_row(table, &taken);
        return false;
    }
    for (size_t sum = 0; sum < N_PROJECTIONS; sum++) {
        double change = fabs(taken.sums[sum] - frozen->sums[sum]);
        if (change <= tolerance)
            continue;
        print_error("The %s of %s, version %d, moved by %.2g, and rounding explains only %g.\n"
                    "%s\nThen run this test again: it prints the rows to add. Keep the old ones.\n",
                    taken.part, taken.name, taken.version, change, tolerance, table->advice);
        return false;
    }
    return true;
}

/* Sounds in Hz and seconds, so that they stay the same when a preset changes. Between them they
 * are stretched and shrunk to the patch's columns, and have a jump, a silence and a harmonic. */
struct scene {
    uint32_t rate_hz;
    struct sweep sweeps[N_SOUNDS][2];
};

static const struct scene ultrasound = {
    250000,
    {{{0.60, 0.008, 62e3, 70e3, 0.05}, {0.608, 0.005348, 70e3, 66e3, 0.02}},
     {{0.70, 0.04, 45e3, 58e3, 0.1}, {0.745, 0.036124, 84e3, 76e3, 0.01}},
     {{0.85, 0.05, 38e3, 52e3, 0.2}, {0.85, 0.050572, 76e3, 104e3, 0.02}},
     {{1.00, 0.1, 20e3, 70e3, 0.03}, {1.10, 0.100836, 70e3, 120e3, 0.03}}},
};

static const struct scene birdsong = {
    44100,
    {{{0.60, 0.02, 3000, 4500, 0.05}, {0.62, 0.0113, 4500, 4000, 0.02}},
     {{0.70, 0.04, 700, 900, 0.1}, {0.745, 0.0361, 6000, 5000, 0.01}},
     {{0.85, 0.09, 1800, 2400, 0.2}, {0.85, 0.0906, 3600, 4800, 0.05}},
     {{1.00, 0.1, 300, 5000, 0.03}, {1.10, 0.1008, 5000, 11000, 0.03}}},
};

static struct heard hear_scene(const struct detector_config *config, const struct scene *scene)
{
    struct audio audio = audio_hiss(scene->rate_hz, 1.5, 0.002, 1);
    struct squeak_segment segments[N_SOUNDS];
    for (size_t sound = 0; sound < N_SOUNDS; sound++) {
        const struct sweep *sweeps = scene->sweeps[sound];
        audio_add(&audio, sweeps[0]);
        audio_add(&audio, sweeps[1]);
        double offset_s = sweeps[1].onset_s + sweeps[1].duration_s;
        segments[sound] = (struct squeak_segment){
            .onset_frame = (uint64_t)lround(sweeps[0].onset_s * audio.rate_hz),
            .offset_frame = (uint64_t)lround(offset_s * audio.rate_hz)};
    }
    struct heard heard = hear_segments(config, audio, segments, N_SOUNDS);
    free(audio.samples);
    return heard;
}

static bool preset_matches(enum preset preset)
{
    const struct detector_config *config = &preset_detectors[preset];
    struct heard heard = hear_scene(config, config->kind == CALL_SONG ? &birdsong : &ultrasound);
    assert_int_equal(heard.n, N_SOUNDS);
    float cells[N_SOUNDS * PATCH_CELLS];
    float durations_ms[N_SOUNDS];
    for (size_t sound = 0; sound < N_SOUNDS; sound++) {
        const struct patch *patch = &heard.calls[sound]->patch;
        assert_int_equal(patch->grid_version, GRID_VERSION);
        for (size_t column = 0; column < PATCH_COLUMNS; column++)
            for (size_t row = 0; row < GRID_ROWS; row++)
                cells[sound * PATCH_CELLS + column * GRID_ROWS + row] = patch->cells[column][row];
        durations_ms[sound] = patch->duration_ms;
    }
    heard_free(&heard);

    struct fingerprint key = {.name = preset_names[preset], .version = GRID_VERSION};
    key.part = "cells";
    bool same = matches(&grids, key, cells, COUNT_OF(cells), cell_tolerance);
    key.part = "durations";
    return matches(&grids, key, durations_ms, N_SOUNDS, float_tolerance) && same;
}

TEST(patches_change_only_with_the_grid_version)
{
    size_t n_changed = 0;
    for (enum preset preset = 0; preset < N_PRESETS; preset++)
        n_changed += !preset_matches(preset);
    assert_int_equal(n_changed, 0);
}

/* In integers alone. Patch 0 is empty. The others are ridges that swell and overlap each other,
 * at various pitches, slopes and durations; every third has a harmonic and a noisy background. */
static struct patch draw_patch(int index)
{
    struct patch patch = {.duration_ms = (float)(12 + 3 * index * index),
                          .grid_version = GRID_VERSION};
    struct random random = {(uint64_t)index};
    for (int column = 0; index && column < PATCH_COLUMNS; column++) {
        int ridge_row = 12 + 3 * index + (index % 4 - 1) * (column - 32) / 4;
        int peak = 3 + (column + 9 * index) % 48;
        for (int row = 0; row < GRID_ROWS; row++) {
            int level = abs(row - ridge_row) < 3 ? peak >> abs(row - ridge_row) : 0;
            if (index % 3 == 0)
                level += (row == 2 * ridge_row ? peak / 2 : 0) + (int)(random_bits(&random) % 4);
            patch.cells[column][row] = (uint8_t)level;
        }
    }
    return patch;
}

/* Of every pair, as the learner finds it and then as live labelling does. */
static void find_similarities(const struct features *features, float *similarities)
{
    struct gram gram = features_gram(features);
    for (size_t a = 0; a < features->n; a++)
        for (size_t b = 0; b < a; b++) {
            struct features one = *features;
            one.n = 1;
            one.vectors = features_vector(features, a);
            one.traits = &features->traits[a];
            *similarities++ = gram_row(&gram, a)[b];
            features_nearest(&one, features_vector(features, b), features->traits[b],
                             similarities++);
        }
    gram_free(&gram);
}

static bool shaping_matches(enum shaping shaping)
{
    struct features features = features_create(shaping, N_DRAWN_PATCHES);
    float traits[2 * N_DRAWN_PATCHES];
    for (size_t i = 0; i < N_DRAWN_PATCHES; i++) {
        struct patch patch = draw_patch((int)i);
        features.traits[i] = shape_patch(shaping, &patch, features_vector(&features, i));
        traits[2 * i] = features.traits[i].values[TRAIT_DURATION];
        traits[2 * i + 1] = features.traits[i].values[TRAIT_PITCH];
    }
    float similarities[N_DRAWN_PATCHES * (N_DRAWN_PATCHES - 1)];
    find_similarities(&features, similarities);

    const struct {
        const char *name;
        const float *values;
        size_t count;
    } parts[] = {
        {"vectors", features.vectors, features.n * features.dimensions},
        {"traits", traits, COUNT_OF(traits)},
        {"similarities", similarities, COUNT_OF(similarities)},
    };
    bool same = true;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct fingerprint key = {.name = shapings[shaping].name,
                                  .version = shapings[shaping].version,
                                  .part = parts[i].name};
        same &= matches(&shaped, key, parts[i].values, parts[i].count, float_tolerance);
    }
    features_free(&features);
    return same;
}

TEST(a_shaping_never_changes)
{
    size_t n_changed = 0;
    for (enum shaping shaping = 0; shaping < N_SHAPINGS; shaping++)
        n_changed += !shaping_matches(shaping);
    assert_int_equal(n_changed, 0);
}

TEST(a_shaping_is_never_removed)
{
    for (size_t i = 0; i < shaped.n_rows; i++) {
        const struct fingerprint *row = &shaped.rows[i];
        size_t n_found = 0;
        for (enum shaping shaping = 0; shaping < N_SHAPINGS; shaping++)
            n_found += strcmp(shapings[shaping].name, row->name) == 0 &&
                       shapings[shaping].version == row->version;
        if (n_found != 1)
            fail_msg("`shapings` has %s, version %d, %zu times instead of once.\n%s", row->name,
                     row->version, n_found, shaped.advice);
    }
}

/* The same calls whatever the grid version, so that only the version can tell them apart. */
static struct dictionary *learn_on_grid(int grid_version, const struct dictionary *previous,
                                        struct training_set *training_set)
{
    static const struct learning learning = {.shaping = SHAPING_WHISTLE,
                                             .clustering = {.method = METHOD_LASSO, .lambda = 0.3}};
    struct random random = {1};
    training_set_free(training_set);
    for (size_t i = 0; i < 200; i++) {
        struct rendition rendition = shape_vary(2 + i % 4, 1, &random);
        struct training_call *call = draw_call(&rendition, i + 1);
        call->patch.grid_version = grid_version;
        training_set_add(training_set, call);
    }
    return dictionary_learn("test", previous, training_set, &learning);
}

TEST(a_patch_of_another_grid_gets_no_label)
{
    struct training_set training_set = {0};
    struct dictionary *dictionary = learn_on_grid(GRID_VERSION, NULL, &training_set);
    struct patch patch = training_set.calls[0]->patch;
    assert_int_not_equal(dictionary_label(dictionary, &patch).label, NO_LABEL);
    patch.grid_version = GRID_VERSION + 1;
    assert_int_equal(dictionary_label(dictionary, &patch).label, NO_LABEL);
    patch.grid_version = GRID_VERSION - 1;
    assert_int_equal(dictionary_label(dictionary, &patch).label, NO_LABEL);
    dictionary_release(dictionary);
    training_set_free(&training_set);
}

static size_t count_changes(const struct dictionary *dictionary, enum change_kind kind, int from,
                            int to)
{
    size_t count = 0;
    for (size_t i = 0; i < dictionary->n_changes; i++) {
        const struct change *change = &dictionary->changes[i];
        count += change->kind == kind && change->from == from && change->to == to;
    }
    return count;
}

TEST(learning_on_another_grid_retires_every_label)
{
    struct training_set training_set = {0};
    struct dictionary *old = learn_on_grid(GRID_VERSION, NULL, &training_set);
    assert_int_equal(old->n_entries, 4);
    struct dictionary *same_grid = learn_on_grid(GRID_VERSION, old, &training_set);
    assert_int_equal(same_grid->n_changes, 0);

    struct dictionary *next = learn_on_grid(GRID_VERSION + 1, old, &training_set);
    assert_int_equal(next->grid_version, GRID_VERSION + 1);
    assert_int_equal(next->version, old->version + 1);
    assert_int_equal(next->n_entries, old->n_entries);
    assert_int_equal(next->n_changes, old->n_entries + next->n_entries);
    for (size_t i = 0; i < old->n_entries; i++) {
        assert_int_equal(count_changes(next, CHANGE_RETIRED, old->entries[i].label, NO_LABEL), 1);
        assert_int_equal(count_changes(next, CHANGE_BORN, NO_LABEL, next->entries[i].label), 1);
        assert_between(next->entries[i].label, old->next_label, next->next_label - 1);
    }
    for (size_t i = 0; i < training_set.n; i++) {
        const struct training_call *call = training_set.calls[i];
        assert_between(call->match.label, old->next_label, next->next_label - 1);
        assert_int_equal(dictionary_label(next, &call->patch).label, call->match.label);
    }
    dictionary_release(next);
    dictionary_release(same_grid);
    dictionary_release(old);
    training_set_free(&training_set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patches_change_only_with_the_grid_version),
        cmocka_unit_test(a_shaping_never_changes),
        cmocka_unit_test(a_shaping_is_never_removed),
        cmocka_unit_test(a_patch_of_another_grid_gets_no_label),
        cmocka_unit_test(learning_on_another_grid_retires_every_label),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
