#include "core/memory.h"
#include "core/random.h"
#include "proto/early_types_json.h"
#include "tests/support/check.h"

#include <stdlib.h>

enum {
    N_TYPES = 3,
    DURATION_MS = 120,
};

/* Each type is a line at one row and then at another. The last two differ only after 60 ms. */
static const size_t rows[N_TYPES][2] = {{10, 10}, {30, 20}, {30, 45}};

static struct patch draw(const size_t own_rows[2], struct random *random)
{
    struct patch patch = {.duration_ms = DURATION_MS};
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        for (size_t row = 0; row < GRID_ROWS; row++)
            patch.cells[column][row] =
                (uint8_t)(random_index(random, 8) +
                          (row / 3 == own_rows[column >= PATCH_COLUMNS / 2] / 3 ? 70 : 0));
    return patch;
}

static struct early_types *learn(size_t n_calls)
{
    struct random random = {1};
    struct training_set calls = {0};
    for (size_t i = 0; i < n_calls; i++) {
        struct training_call *call = NEW(struct training_call);
        call->match.label = 1 + (int)(i % N_TYPES);
        call->patch = draw(rows[i % N_TYPES], &random);
        training_set_add(&calls, call);
    }
    struct early_types *early = early_types_learn(&calls);
    training_set_free(&calls);
    return early;
}

static void judge(const struct early_types *early, const size_t own_rows[2], float heard_ms,
                  float probabilities[N_TYPES])
{
    struct patch patch = draw(own_rows, &(struct random){2});
    struct squeak_start start = start_of_patch(&patch, 0);
    while (start_edges_ms[start.n_steps] > heard_ms)
        start.n_steps--;
    early_types_judge(early, &start, probabilities);
}

TEST(a_type_is_sure_only_once_it_differs_from_the_others)
{
    struct early_types *early = learn(90);
    float probabilities[N_TYPES];
    judge(early, rows[0], 15, probabilities);
    assert_true(probabilities[0] > 0.9);
    judge(early, rows[2], 40, probabilities);
    assert_near(probabilities[1], 0.5, 0.3);
    assert_near(probabilities[2], 0.5, 0.3);
    judge(early, rows[2], 110, probabilities);
    assert_true(probabilities[2] > 0.9);
    judge(early, (size_t[]){55, 55}, 40, probabilities);
    assert_true(probabilities[0] + probabilities[1] + probabilities[2] < 0.1);
    free(early);
}

TEST(too_few_calls_teach_nothing)
{
    assert_null(learn(0));
    assert_null(learn(4 * (size_t)N_TYPES));
}

TEST(a_file_holds_them_exactly)
{
    struct early_types *early = learn(30);
    cJSON *json = cJSON_CreateObject();
    json_add_early_types(json, early);
    char *text = cJSON_PrintUnformatted(json);
    cJSON *parsed = cJSON_Parse(text);
    struct fields fields = {0};
    struct early_types *read = field_early_types(&fields, parsed, N_TYPES + 1);
    assert_null(fields.bad);
    assert_memory_equal(read, early, early_types_bytes(N_TYPES));
    free(field_early_types(&fields, parsed, N_TYPES));
    assert_string_equal(fields.bad, "label");
    cJSON_Delete(json);
    cJSON_Delete(parsed);
    free(text);
    free(read);
    free(early);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_type_is_sure_only_once_it_differs_from_the_others),
        cmocka_unit_test(too_few_calls_teach_nothing),
        cmocka_unit_test(a_file_holds_them_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
