#include "daemon/notify/faults.h"
#include "daemon/notify/forms.h"
#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>

enum {
    FAULT_AFTER_S = 120,
    HOUR_S = 3600,
    DAY_S = 24 * HOUR_S,
};

/* A clock that asks for news each second. */
struct story {
    struct faults *faults;
    double now_s;
    int n_posts;
    char last[400];
};

static struct story begin(void)
{
    return (struct story){.faults = faults_create(FAULT_AFTER_S, NULL)};
}

static void wait_for(struct story *story, int seconds)
{
    for (int i = 0; i < seconds; i++) {
        struct news news = faults_take_news(story->faults, ++story->now_s, 0);
        story->n_posts += news.text != NULL;
        if (news.text)
            snprintf(story->last, sizeof story->last, "%s", news.text);
        free(news.text);
    }
}

static void spend(struct story *story, enum health health, int seconds)
{
    faults_set_health(story->faults, "a", health, "", story->now_s);
    wait_for(story, seconds);
}

static void assert_posts(const struct story *story, int n_posts, const char *last_words)
{
    assert_int_equal(story->n_posts, n_posts);
    assert_non_null(strstr(story->last, last_words));
}

static void a_lasting_fault_is_told_once_and_so_is_its_end(void **state)
{
    (void)state;
    struct story story = begin();
    spend(&story, HEALTH_DEAD, FAULT_AFTER_S - 1);
    assert_int_equal(story.n_posts, 0);
    spend(&story, HEALTH_DEAD, DAY_S);
    assert_posts(&story, 1, health_words[HEALTH_DEAD].advice);
    spend(&story, HEALTH_UNPLUGGED, HOUR_S);
    spend(&story, HEALTH_DEAD, HOUR_S);
    spend(&story, HEALTH_PAUSED, HOUR_S);
    spend(&story, HEALTH_OK, FAULT_AFTER_S - 1);
    assert_posts(&story, 2, "a: unplugged");
    spend(&story, HEALTH_OK, DAY_S);
    assert_posts(&story, 3, "a: well again");
    faults_destroy(story.faults);
}

static void pauses_starts_and_rare_moments_are_no_faults(void **state)
{
    (void)state;
    struct story story = begin();
    spend(&story, HEALTH_STARTING, 30);
    spend(&story, HEALTH_PAUSED, DAY_S);
    while (story.now_s < 7 * DAY_S) {
        spend(&story, HEALTH_CLIPPING, 30);
        spend(&story, HEALTH_OK, HOUR_S);
    }
    assert_int_equal(story.n_posts, 0);
    spend(&story, HEALTH_STARTING, HOUR_S);
    assert_posts(&story, 1, "a: starting");
    faults_destroy(story.faults);
}

static void a_state_that_flaps_is_told_and_does_not_flood(void **state)
{
    (void)state;
    static const int unwell_and_well_s[][2] = {{1, 1},     {5, 50},     {100, 300},
                                               {130, 140}, {200, 1000}, {600, HOUR_S}};
    for (size_t i = 0; i < sizeof unwell_and_well_s / sizeof *unwell_and_well_s; i++) {
        struct story story = begin();
        while (story.now_s < 7 * DAY_S) {
            assert_true(story.now_s < HOUR_S || story.n_posts > 0);
            spend(&story, HEALTH_STALLED, unwell_and_well_s[i][0]);
            spend(&story, HEALTH_OK, unwell_and_well_s[i][1]);
        }
        assert_in_range(story.n_posts, 1, 12);
        spend(&story, HEALTH_OK, 7 * HOUR_S);
        assert_non_null(strstr(story.last, "well again"));
        faults_destroy(story.faults);
    }
}

static void a_fault_that_ends_before_news_is_asked_for_is_still_told(void **state)
{
    (void)state;
    struct story story = begin();
    faults_set_health(story.faults, "a", HEALTH_REFUSED, "the cause", 0);
    faults_set_health(story.faults, "a", HEALTH_OK, "", HOUR_S);
    story.now_s = DAY_S;
    wait_for(&story, HOUR_S);
    assert_posts(&story, 1, "a: refused: the cause.");
    assert_posts(&story, 1, "\na: well again");
    faults_destroy(story.faults);
}

static void a_restart_does_not_repeat_a_fault(void **state)
{
    (void)state;
    struct story story = begin();
    spend(&story, HEALTH_DEAD, HOUR_S);
    char *told = faults_told(story.faults);
    faults_destroy(story.faults);
    story.faults = faults_create(FAULT_AFTER_S, told);
    free(told);
    spend(&story, HEALTH_STARTING, 1);
    spend(&story, HEALTH_DEAD, HOUR_S);
    assert_posts(&story, 1, "a: dead");
    spend(&story, HEALTH_OK, HOUR_S);
    assert_posts(&story, 2, "a: well again");
    faults_destroy(story.faults);
}

static void cages_that_fail_within_seconds_share_a_post(void **state)
{
    (void)state;
    struct story story = begin();
    for (char name[] = "a"; name[0] <= 'd'; name[0]++) {
        faults_set_health(story.faults, name, HEALTH_UNPLUGGED, name, story.now_s);
        wait_for(&story, 3);
    }
    wait_for(&story, HOUR_S);
    assert_posts(&story, 1, "a, b, c, d: unplugged. ");
    faults_destroy(story.faults);
}

static void a_title_cannot_add_a_header(void **state)
{
    (void)state;
    static const char *const titles_and_headers[][2] = {
        {"a 1", "Title: a 1"},
        {"a\r\nb:", "Title: =?UTF-8?Q?=61=20=0A=62=3A?="},
        {"=?", "Title: =?UTF-8?Q?=3D=3F?="},
        {"\xc3\xa9\xff", "Title: =?UTF-8?Q?=C3=A9=3F?="},
    };
    for (size_t i = 0; i < sizeof titles_and_headers / sizeof *titles_and_headers; i++) {
        struct post_parts parts = post_parts_of(NOTIFY_NTFY, titles_and_headers[i][0], "text");
        assert_string_equal(parts.items[0].title_header, titles_and_headers[i][1]);
        post_parts_free(&parts);
    }
}

static void a_long_table_is_cut_between_its_lines(void **state)
{
    (void)state;
    enum {
        N_LINES = 128,
        LINE_BYTES = 80,
    };
    char table[N_LINES * LINE_BYTES + 1];
    for (size_t i = 0; i < N_LINES; i++)
        snprintf(table + i * LINE_BYTES, LINE_BYTES + 1, "%*zu\n", LINE_BYTES - 1, i);
    struct post_parts parts = post_parts_of(NOTIFY_NTFY, "Digest", table);
    assert_int_equal(parts.n, 3);
    const char *rest = table;
    for (size_t i = 0; i < parts.n; i++) {
        size_t bytes = strlen(parts.items[i].body);
        assert_memory_equal(parts.items[i].body, rest, bytes);
        assert_int_equal(rest[bytes], '\n');
        rest += bytes + 1;
    }
    assert_string_equal(rest, "");
    post_parts_free(&parts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lasting_fault_is_told_once_and_so_is_its_end),
        cmocka_unit_test(pauses_starts_and_rare_moments_are_no_faults),
        cmocka_unit_test(a_state_that_flaps_is_told_and_does_not_flood),
        cmocka_unit_test(a_fault_that_ends_before_news_is_asked_for_is_still_told),
        cmocka_unit_test(a_restart_does_not_repeat_a_fault),
        cmocka_unit_test(cages_that_fail_within_seconds_share_a_post),
        cmocka_unit_test(a_title_cannot_add_a_header),
        cmocka_unit_test(a_long_table_is_cut_between_its_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
