#include "core/dictionary/curation.h"
#include "core/dictionary/learn.h"
#include "core/dictionary/splitting.h"
#include "core/stats/agreement.h"
#include "tests/support/check.h"
#include "tests/support/drawn.h"

#include <stdlib.h>

static const struct learning usual = {SHAPING_WHISTLE, {METHOD_LASSO, .lambda = 0.3}, false};

/* A call's id is its true shape. */
struct learning_run {
    struct training_set training_set;
    struct dictionary *dictionary;
    struct random random;
};

static void add_calls(struct learning_run *learning_run, size_t count, size_t first_shape,
                      size_t n_shapes, double shift_hz)
{
    for (size_t i = 0; i < count; i++) {
        struct rendition rendition =
            shape_vary(first_shape + i % n_shapes, 1, &learning_run->random);
        rendition.pitch_hz += shift_hz;
        rendition.duration_ms *= 1 + shift_hz / 8e3;
        struct training_call *call =
            draw_call(&rendition, shift_hz > 0 ? N_SHAPES : rendition.shape);
        if (learning_run->dictionary)
            call->match = dictionary_label(learning_run->dictionary, &call->patch);
        training_set_add(&learning_run->training_set, call);
    }
}

/* Returns the share of calls that kept their label. */
static double relearn(struct learning_run *learning_run, const struct learning *learning)
{
    struct training_set *training_set = &learning_run->training_set;
    int *before = NEW_ARRAY(int, training_set->n);
    for (size_t i = 0; i < training_set->n; i++)
        before[i] = training_set->calls[i]->match.label;
    struct dictionary *next =
        dictionary_learn("test", learning_run->dictionary, training_set, learning);
    dictionary_release(learning_run->dictionary);
    learning_run->dictionary = next;
    double n_kept = 0;
    for (size_t i = 0; i < training_set->n; i++)
        n_kept += before[i] == training_set->calls[i]->match.label;
    free(before);
    return n_kept / (double)training_set->n;
}

static double study_v_measure(const struct learning_run *learning_run)
{
    size_t n = learning_run->training_set.n;
    int *labels = NEW_ARRAY(int, 2 * n);
    for (size_t i = 0; i < n; i++) {
        labels[i] = (int)learning_run->training_set.calls[i]->id;
        labels[n + i] =
            dictionary_label(learning_run->dictionary, &learning_run->training_set.calls[i]->patch)
                .label;
    }
    double measure = v_measure(labels, labels + n, n);
    free(labels);
    return measure;
}

static void study_free(struct learning_run *learning_run)
{
    training_set_free(&learning_run->training_set);
    dictionary_release(learning_run->dictionary);
}

TEST(ten_shapes_are_found_and_keep_their_labels)
{
    struct learning_run learning_run = {0};
    add_calls(&learning_run, 800, 0, N_SHAPES, 0);
    relearn(&learning_run, &usual);
    for (int round = 0; round < 3; round++) {
        add_calls(&learning_run, 300, 0, N_SHAPES, 0);
        training_set_trim(&learning_run.training_set, 1000, false);
        assert_between(relearn(&learning_run, &usual), 0.98, 1);
        assert_int_equal(learning_run.dictionary->n_changes, 0);
    }
    assert_int_equal(learning_run.dictionary->n_entries, N_SHAPES);
    assert_int_equal(learning_run.dictionary->version, 4);
    assert_false(learning_run.dictionary->provisional);
    assert_between(study_v_measure(&learning_run), 0.95, 1);
    study_free(&learning_run);
}

TEST(a_type_that_slowly_splits_is_one_parent_with_two_children)
{
    struct learning_run learning_run = {0};
    size_t n_splits = 0;
    for (int stage = 0; stage <= 12; stage++) {
        add_calls(&learning_run, 400, 2, 8, 0);
        add_calls(&learning_run, 50, 4, 1, 3e3 * stage);
        training_set_trim(&learning_run.training_set, 900, false);
        int parent = learning_run.training_set.calls[learning_run.training_set.n - 1]->match.label;
        relearn(&learning_run, &usual);
        const struct dictionary *dictionary = learning_run.dictionary;
        if (stage < 2 || !dictionary->n_changes)
            continue;
        n_splits++;
        assert_int_equal(dictionary->n_changes, 2);
        for (size_t i = 0; i < 2; i++) {
            assert_int_equal(dictionary->changes[i].kind, CHANGE_SPLIT);
            assert_int_equal(dictionary->changes[i].from, parent);
            assert_int_equal(dictionary->changes[i].to, dictionary->next_label - 2 + (int)i);
        }
        assert_null(dictionary_entry(dictionary, parent));
    }
    assert_int_equal(n_splits, 1);
    assert_int_equal(learning_run.dictionary->n_entries, 9);
    study_free(&learning_run);
}

TEST(a_new_type_of_2_percent_is_born_and_an_unused_one_is_remembered)
{
    struct learning_run learning_run = {0};
    add_calls(&learning_run, 900, 0, N_SHAPES - 1, 0);
    relearn(&learning_run, &usual);
    add_calls(&learning_run, 980, 1, N_SHAPES - 2, 0);
    add_calls(&learning_run, 20, N_SHAPES - 1, 1, 0);
    training_set_trim(&learning_run.training_set, 1000, false);
    relearn(&learning_run, &usual);
    assert_int_equal(learning_run.training_set.n, 1000);
    assert_int_equal(learning_run.dictionary->n_entries, N_SHAPES);
    assert_int_equal(learning_run.dictionary->n_changes, 1);
    assert_int_equal(learning_run.dictionary->changes[0].kind, CHANGE_BORN);
    assert_int_equal(learning_run.dictionary->changes[0].to,
                     learning_run.training_set.calls[999]->match.label);
    study_free(&learning_run);
}

TEST(noise_and_strays_become_outliers_and_no_type)
{
    struct learning_run learning_run = {0};
    add_calls(&learning_run, 400, 2, 4, 0);
    add_calls(&learning_run, 3, 8, 1, 0);
    for (int i = 0; i < 30; i++) {
        struct training_call *noise = NEW(struct training_call);
        noise->patch.grid_version = GRID_VERSION;
        noise->patch.duration_ms = (float)(5 + random_exponential(&learning_run.random, 30));
        for (size_t column = 0, row = 0; column < PATCH_COLUMNS; column++) {
            row = column % 8 ? row : random_index(&learning_run.random, GRID_ROWS);
            noise->patch.cells[column][row] = 8;
        }
        training_set_add(&learning_run.training_set, noise);
    }
    relearn(&learning_run, &usual);
    assert_int_equal(learning_run.dictionary->n_entries, 4);
    size_t n_outliers = 0;
    for (size_t i = 403; i < learning_run.training_set.n; i++)
        n_outliers += learning_run.training_set.calls[i]->match.outlier;
    assert_between(n_outliers, 24, 30);
    study_free(&learning_run);
}

static void add_copies(struct learning_run *learning_run, size_t n_originals, size_t n_times)
{
    for (size_t i = 0; i < n_originals * n_times; i++)
        training_set_add(&learning_run->training_set,
                         memory_copy(learning_run->training_set.calls[i % n_originals], 1,
                                     sizeof(struct training_call)));
}

TEST(copies_do_not_shatter_the_types)
{
    struct learning_run learning_run = {0};
    add_calls(&learning_run, 150, 2, 5, 0);
    relearn(&learning_run, &usual);
    assert_int_equal(learning_run.dictionary->n_entries, 5);
    add_copies(&learning_run, 150, 4);
    assert_near(relearn(&learning_run, &usual), 1, 0);
    assert_int_equal(learning_run.dictionary->n_entries, 5);
    assert_true(learning_run.dictionary->provisional);
    study_free(&learning_run);
}

TEST(few_or_identical_calls_give_a_clear_result)
{
    static const struct {
        size_t n_originals, n_copies, size, n_types;
    } cases[] = {{1, 0, 0, 1}, {1, 60, 0, 1}, {1, 60, 20, 1},
                 {3, 0, 0, 1}, {3, 30, 0, 3}, {1, 0, 20, 1}};
    for (size_t c = 0; c < COUNT_OF(cases); c++)
        for (enum method method = 0; method < (cases[c].size ? N_METHODS : METHOD_KMEANS);
             method++) {
            struct learning_run learning_run = {0};
            add_calls(&learning_run, cases[c].n_originals, 2, 3, 0);
            add_copies(&learning_run, cases[c].n_originals, cases[c].n_copies);
            struct learning learning = usual;
            learning.clustering = (struct clustering_settings){method, cases[c].size, 0, 0.3};
            relearn(&learning_run, &learning);
            assert_int_equal(learning_run.dictionary->n_entries, cases[c].n_types);
            assert_true(learning_run.dictionary->provisional);
            study_free(&learning_run);
        }
}

TEST(the_papers_settings_give_the_size_asked_for)
{
    for (enum method method = 0; method < N_METHODS; method++) {
        struct learning_run learning_run = {0};
        add_calls(&learning_run, 300, 0, N_SHAPES, 0);
        relearn(&learning_run, &(struct learning){SHAPING_PLAIN, {method, 20, 0.7, 0.3}, false});
        assert_int_equal(learning_run.dictionary->n_entries, 20);
        study_free(&learning_run);
    }
}

static void add_continuum(struct learning_run *learning_run, size_t count, size_t n_shapes)
{
    for (size_t i = 0; i < count; i++) {
        struct rendition rendition = shape_vary(i % n_shapes, 2, &learning_run->random);
        training_set_add(&learning_run->training_set, draw_call(&rendition, rendition.shape));
    }
}

TEST(the_order_of_calls_changes_nothing)
{
    struct learning_run learning_run = {0};
    add_continuum(&learning_run, 300, N_SHAPES);
    struct training_set *forward = &learning_run.training_set;
    struct training_set backward = {0};
    for (size_t i = forward->n; i--;)
        training_set_add(&backward, memory_copy(forward->calls[i], 1, sizeof *forward->calls[i]));
    relearn(&learning_run, &usual);
    dictionary_release(dictionary_learn("test", NULL, &backward, &usual));
    for (size_t i = 0; i < forward->n; i++)
        assert_int_equal(forward->calls[i]->match.label,
                         backward.calls[forward->n - 1 - i]->match.label);
    training_set_free(&backward);
    study_free(&learning_run);
}

/* The split is through one shape, where relearning would never cut. The first dictionary has the
 * shaping of the first release. */
TEST(rejected_and_split_types_are_held_while_a_newcomer_is_still_found)
{
    struct learning_run learning_run = {0};
    struct training_set *calls = &learning_run.training_set;
    add_calls(&learning_run, 600, 0, 6, 0);
    struct learning learning = usual;
    learning.shaping = SHAPING_WHISTLE_1;
    relearn(&learning_run, &learning);
    struct edit edits[] = {{.action = ACTION_REJECT, .label = calls->calls[2]->match.label},
                           {.action = ACTION_SPLIT,
                            .label = calls->calls[4]->match.label,
                            .target = learning_run.dictionary->next_label}};
    struct curation curation = {0};
    learning.curation = &curation;
    learning.issued = (struct issued){1, edits[1].target};
    struct dictionary *split =
        dictionary_split(learning_run.dictionary, edits[1].label, calls, &learning);
    assert_non_null(split);
    curation = curation_derive(edits, COUNT_OF(edits), split->changes, split->n_changes);
    dictionary_release(learning_run.dictionary);
    learning_run.dictionary = split;

    struct training_call rejected[20];
    for (size_t i = 0; i < COUNT_OF(rejected); i++)
        rejected[i] = *calls->calls[2 + 6 * i];
    learning.shaping = SHAPING_WHISTLE;
    for (int round = 0; round < 6; round++) {
        /* After a while the rejected shape falls silent, and none of it is left to learn from. */
        training_set_free(calls);
        add_calls(&learning_run, 600, round < 3 ? 0 : 3, round < 3 ? 6 : 4, 0);
        relearn(&learning_run, &learning);
        for (int part = 0; part < 2; part++)
            assert_between(
                dictionary_entry(learning_run.dictionary, edits[1].target + part)->n_calls, 10,
                140);
        for (size_t i = 0; i < COUNT_OF(rejected); i++)
            assert_int_equal(dictionary_label(learning_run.dictionary, &rejected[i].patch).label,
                             edits[0].label);
    }
    int newcomer = calls->calls[3]->match.label;
    assert_true(newcomer > edits[1].target + 1);
    for (size_t i = 0; i < calls->n; i++)
        assert_int_equal(calls->calls[i]->match.label == newcomer, calls->calls[i]->id == 6);
    curation_free(&curation);
    study_free(&learning_run);
}

TEST(edits_pass_down_the_family_tree)
{
    const struct change changes[] = {
        {CHANGE_SPLIT, 1, 6, true},  {CHANGE_SPLIT, 1, 7, true},  {CHANGE_SPLIT, 3, 8, true},
        {CHANGE_MERGED, 4, 9, true}, {CHANGE_MERGED, 5, 9, true}, {CHANGE_MERGED, 4, 2, false},
    };
    const struct edit edits[] = {
        {1, ACTION_NAME, 1, .name = "trill"},
        {2, ACTION_REJECT, 1},
        {3, ACTION_ACCEPT, 7},
        {4, ACTION_MERGE, 2, 3},
        {5, ACTION_REJECT, 4},
        {6, ACTION_FREEZE},
    };
    struct curation curation = curation_derive(edits, COUNT_OF(edits), changes, COUNT_OF(changes));
    assert_string_equal(curation_of_type(&curation, 7).name, "trill");
    assert_true(curation_of_type(&curation, 6).rejected);
    assert_false(curation_of_type(&curation, 7).rejected);
    assert_int_equal(curation_of_type(&curation, 2).announced_as, 3);
    assert_int_equal(curation_of_type(&curation, 8).announced_as, 3);
    assert_false(curation_of_type(&curation, 9).rejected); /* only one parent was noise */
    assert_false(curation_of_type(&curation, 2).rejected);
    assert_true(curation.frozen);
    curation_free(&curation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_shapes_are_found_and_keep_their_labels),
        cmocka_unit_test(a_type_that_slowly_splits_is_one_parent_with_two_children),
        cmocka_unit_test(a_new_type_of_2_percent_is_born_and_an_unused_one_is_remembered),
        cmocka_unit_test(noise_and_strays_become_outliers_and_no_type),
        cmocka_unit_test(copies_do_not_shatter_the_types),
        cmocka_unit_test(few_or_identical_calls_give_a_clear_result),
        cmocka_unit_test(the_papers_settings_give_the_size_asked_for),
        cmocka_unit_test(the_order_of_calls_changes_nothing),
        cmocka_unit_test(rejected_and_split_types_are_held_while_a_newcomer_is_still_found),
        cmocka_unit_test(edits_pass_down_the_family_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
