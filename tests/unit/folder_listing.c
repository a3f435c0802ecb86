#include "daemon/source/folder_listing.h"
#include "core/memory.h"
#include "daemon/system/temporary_folder.h"
#include "tests/support/check.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    N_FILES = 200,
    N_TRIALS = 20,
};

/* Scans follow each other without a rest, so that one is under way when the files settle. */
static void expect_all_by_age(const struct source_config *source)
{
    struct folder_listing *listing = folder_listing_create(source);
    struct listed_file *file = NULL;
    for (_Atomic double heard_s = 0; !file; file = folder_listing_next(listing))
        assert_true(folder_listing_scan(listing, &heard_s, &(struct source_failure){0}));
    int n_given = 0;
    for (const char *previous = ""; file; file = folder_listing_next(listing), n_given++) {
        assert_true(strcmp(previous, file->version.path) < 0);
        previous = file->version.path;
    }
    assert_int_equal(n_given, N_FILES);
    folder_listing_destroy(listing);
}

TEST(files_that_were_found_together_are_given_together_by_age)
{
    struct temporary_folder folder;
    assert_true(temporary_folder_make(&folder, &(struct error){""}));
    for (int minute = N_FILES; minute--;) {
        char *path =
            memory_format("%s/20260105_%02d%02d00.wav", folder.path, minute / 60, minute % 60);
        assert_int_equal(close(creat(path, 0600)), 0);
        free(path);
    }
    struct source_config source = {SOURCE_FOLDER};
    snprintf(source.name, sizeof source.name, "%s", folder.path);
    for (int trial = 0; trial < N_TRIALS; trial++) {
        source.settle_s = 0.005 + 0.0003 * trial;
        expect_all_by_age(&source);
    }
    temporary_folder_remove(&folder);
    assert_int_not_equal(access(folder.path, F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_that_were_found_together_are_given_together_by_age),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
