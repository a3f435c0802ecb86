/* What the authors' preparation of a patch keeps, and what it loses. */
#include "core/dictionary/shaping.h"
#include "core/numbers.h"
#include "tests/support/check.h"

/* Draws a line in columns first..end-1, from one row to another, shared between two rows. */
static void draw_line(struct patch *patch, int first, int end, double from_row, double to_row)
{
    for (int column = first; column < end; column++) {
        double row = from_row + (to_row - from_row) * (column - first) / (end - first - 1);
        for (int cell = (int)row - 1; cell <= (int)row + 2; cell++)
            patch->cells[column][cell] = (uint8_t)(30 * fmax(0, 1 - fabs(cell - row) / 1.5));
    }
}

static struct patch sweep(int first, int end, double from_row, double to_row)
{
    struct patch patch = {.duration_ms = 50};
    draw_line(&patch, first, end, from_row, to_row);
    return patch;
}

static struct patch step(double from_row, double to_row)
{
    struct patch patch = sweep(0, 32, from_row, from_row);
    draw_line(&patch, 32, 64, to_row, to_row);
    return patch;
}

static float cosine(enum shaping shaping, struct patch a, struct patch b)
{
    float vectors[2][PATCH_CELLS];
    shape_patch(shaping, &a, vectors[0]);
    shape_patch(shaping, &b, vectors[1]);
    return vector_dot(vectors[0], vectors[1], PATCH_CELLS);
}

TEST(pitch_bandwidth_and_silent_ends_are_lost)
{
    struct patch rise = sweep(0, 64, 10, 22);
    assert_near(cosine(SHAPING_PLAIN_1, rise, sweep(0, 64, 30, 42)), 0, 1e-6);
    assert_near(cosine(SHAPING_PLAIN, rise, sweep(0, 64, 30, 42)), 1, 1e-3);
    assert_between(cosine(SHAPING_PLAIN, rise, sweep(0, 64, 30, 48)), 0.8, 1);
    assert_between(cosine(SHAPING_PLAIN, rise, sweep(20, 56, 10, 22)), 0.95, 1);
}

TEST(the_size_of_a_jump_is_lost)
{
    assert_between(cosine(SHAPING_PLAIN, step(10, 25), step(10, 50)), 0.99, 1.001);
}

TEST(the_form_is_kept)
{
    assert_between(cosine(SHAPING_PLAIN, sweep(0, 64, 10, 22), sweep(0, 64, 22, 10)), 0, 0.3);
    assert_between(cosine(SHAPING_PLAIN, step(10, 25), step(25, 10)), 0, 0.1);
}

/* One cell, a line that fills the square once it is cropped, and the loudest patch there can be. */
TEST(the_oddest_patches_give_a_picture)
{
    struct patch patches[] = {
        {.cells[63][63] = 1}, sweep(0, 64, 20, 20), sweep(0, 64, 20.5, 20.5), {.duration_ms = 1}};
    memset(patches[3].cells, UINT8_MAX, PATCH_CELLS);
    for (size_t i = 0; i < sizeof patches / sizeof *patches; i++) {
        float vector[PATCH_CELLS];
        shape_patch(SHAPING_PLAIN, &patches[i], vector);
        for (size_t cell = 0; cell < PATCH_CELLS; cell++)
            assert_between(vector[cell], 0, 0.5);
        assert_near(vector_dot(vector, vector, PATCH_CELLS), 1, 1e-4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pitch_bandwidth_and_silent_ends_are_lost),
        cmocka_unit_test(the_size_of_a_jump_is_lost),
        cmocka_unit_test(the_form_is_kept),
        cmocka_unit_test(the_oddest_patches_give_a_picture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
