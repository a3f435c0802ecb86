/* A pupil as the daemon hears it: version after version, from a training set that thins out. */
#include "core/dictionary/learn.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"
#include "tests/support/check.h"

#include <stdlib.h>

enum {
    N_DAYS = 20,
    PARTING_DAY = 6,
    MOTIFS_A_DAY = 60,
    SAMPLE_CALLS = 1500,
    DAY_S = 86400,
};

enum syllable {
    FIRST_PART,
    DRIFTING,
    SECOND_PART,
    N_SYLLABLES
};

/* A stack of harmonics that varies by 2% in pitch and 4% in duration. */
static struct patch draw_stack(double pitch_rows, double duration_ms, double glide,
                               struct random *random)
{
    struct patch patch = {.duration_ms = (float)(duration_ms * (1 + 0.04 * random_normal(random))),
                          .grid_version = GRID_VERSION};
    pitch_rows *= 1 + 0.02 * random_normal(random);
    for (int column = 0; column < PATCH_COLUMNS; column++)
        for (int row = 0; row < GRID_ROWS; row++) {
            double spacing = pitch_rows * (1 + glide * (column / (double)PATCH_COLUMNS - 0.5));
            double rows_off = remainder(row + 3, spacing);
            patch.cells[column][row] =
                (uint8_t)(30 * exp(-rows_off * rows_off / 2) + random_between(random, 0, 10));
        }
    return patch;
}

static struct patch sing(enum syllable syllable, int day, struct random *random)
{
    double parted = clamp((day - PARTING_DAY) / 10.0, 0, 1);
    if (syllable == DRIFTING)
        return draw_stack(11 * (1 + 0.15 * day / N_DAYS), 70, 0, random);
    return syllable == FIRST_PART
               ? draw_stack(6 - 1.2 * parted, 110 + 40 * parted, 0, random)
               : draw_stack(6 + 1.6 * parted, 110 - 30 * parted, -0.25 * parted, random);
}

static void add_day(struct training_set *calls, const struct dictionary *dictionary, int day,
                    struct random *random)
{
    for (int i = 0; i < MOTIFS_A_DAY * N_SYLLABLES; i++) {
        struct training_call *call = NEW(struct training_call);
        call->time_s = call->age_s = day * DAY_S + i;
        call->id = (uint64_t)call->time_s;
        call->patch = sing((enum syllable)(i % N_SYLLABLES), day, random);
        if (dictionary)
            call->match = dictionary_label(dictionary, &call->patch);
        training_set_add(calls, call);
    }
    training_set_trim(calls, SAMPLE_CALLS, true);
}

/* What nearly all new renditions of that day are labelled as. */
static int label_of(const struct dictionary *dictionary, enum syllable syllable, int day,
                    struct random *random)
{
    float *counts = NEW_ARRAY(float, (size_t)dictionary->next_label);
    for (int i = 0; i < 50; i++) {
        struct patch patch = sing(syllable, day, random);
        counts[dictionary_label(dictionary, &patch).label]++;
    }
    size_t label = vector_peak(counts, (size_t)dictionary->next_label);
    assert_between(counts[label], 45, 50);
    free(counts);
    return (int)label;
}

TEST(a_parting_is_told_once_and_the_first_days_keep_their_labels)
{
    struct random random = {1};
    struct training_set calls = {0};
    struct dictionary *dictionary = NULL;
    int parent = NO_LABEL, drifting = NO_LABEL;
    size_t n_splits = 0;
    for (int day = 1; day <= N_DAYS; day++) {
        add_day(&calls, dictionary, day, &random);
        struct dictionary *next = dictionary_learn(
            "pupil", dictionary, &calls, &(struct learning){SHAPING_SONG, {.lambda = 0.3}});
        dictionary_release(dictionary);
        dictionary = next;
        if (day == 1) {
            parent = label_of(dictionary, FIRST_PART, day, &random);
            drifting = label_of(dictionary, DRIFTING, day, &random);
        }
        for (size_t i = 0; day > 1 && i < dictionary->n_changes; i++, n_splits++) {
            assert_int_equal(dictionary->changes[i].kind, CHANGE_SPLIT);
            assert_int_equal(dictionary->changes[i].from, parent);
            assert_between(dictionary->changes[i].time_s / DAY_S, PARTING_DAY, PARTING_DAY + 3);
        }
    }
    assert_int_equal(n_splits, 2);
    assert_int_equal(dictionary->n_entries, 4);
    assert_int_equal(label_of(dictionary, SECOND_PART, 1, &random), parent);
    assert_int_equal(label_of(dictionary, DRIFTING, 1, &random), drifting);
    assert_int_equal(label_of(dictionary, DRIFTING, N_DAYS, &random), drifting);
    for (enum syllable part = FIRST_PART; part <= SECOND_PART; part += SECOND_PART) {
        int label = label_of(dictionary, part, N_DAYS, &random);
        assert_int_equal(dictionary_entry(dictionary, label)->parent, parent);
        assert_int_equal(label_of(dictionary, part, PARTING_DAY + 4, &random), label);
    }
    dictionary_release(dictionary);
    training_set_free(&calls);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parting_is_told_once_and_the_first_days_keep_their_labels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
