#include "daemon/study/stages.h"

#include "core/stats/bootstrap.h"
#include "daemon/system/log.h"

#include <stdlib.h>

/* The groups that the user has named come first. Numbers follow by value, and then other names. */
bool groups_put_in_order(const struct study *study, struct error *error)
{
    char *named = json_finish(json_split(study->selection.order));
    database_run(
        study->database,
        "CREATE TEMP TABLE groups AS SELECT DISTINCT \"group\" FROM chosen ORDER BY "
        "  (SELECT min(key) FROM json_each(?) WHERE value = \"group\" COLLATE NOCASE) NULLS LAST, "
        "  \"group\" NOT GLOB '[-.0-9]*', CAST(\"group\" AS REAL), "
        "  lower(\"group\") COLLATE numbered",
        VALUES(TEXT(named)));
    char *fault =
        database_text(study->database,
                      "SELECT printf('--order names \"%s\", but the groups are %s', value, "
                      "  (SELECT group_concat(\"group\", ', ') FROM groups)) "
                      "FROM json_each(?) WHERE value COLLATE NOCASE NOT IN groups",
                      VALUES(TEXT(named)));
    bool valid = !fault || error_set(error, "%.800s", fault);
    free(fault);
    free(named);
    return valid;
}

/* The caller frees the values. */
static struct sample read_sample(struct database *database, const char *sql, struct values values)
{
    size_t n;
    double *found = database_numbers(database, sql, values, &n);
    return (struct sample){found, n};
}

/* The values of the group's animals that are not in the other group too. */
static struct sample read_own_sample(struct database *database, const char *measure,
                                     const char *group, const char *other)
{
    return read_sample(
        database,
        "SELECT value FROM profile WHERE measure = ? AND \"group\" = ? AND value NOT NULL "
        "AND animal NOT IN (SELECT animal FROM profile WHERE measure = 'calls' AND \"group\" = ?)",
        VALUES(TEXT(measure), TEXT(group), TEXT(other)));
}

/* For each animal that is in both groups, its value in the one less its value in the other. */
static struct sample read_changes(struct database *database, const char *measure, const char *group,
                                  const char *other)
{
    return read_sample(
        database,
        "SELECT a.value - b.value "
        "FROM profile AS a JOIN profile AS b USING (measure, animal) "
        "WHERE measure = ? AND a.\"group\" = ? AND b.\"group\" = ? AND a.value - b.value NOT NULL",
        VALUES(TEXT(measure), TEXT(group), TEXT(other)));
}

static void compare(struct database *database, const char *measure, const char *group,
                    const char *other, bool is_paired)
{
    struct sample first =
        (is_paired ? read_changes : read_own_sample)(database, measure, group, other);
    struct sample second =
        is_paired ? (struct sample){0} : read_own_sample(database, measure, other, group);
    if (first.n && (is_paired || second.n)) {
        struct difference difference = bootstrap_difference(first, second);
        database_run(database,
                     "INSERT INTO differences (measure, \"group\", other_group, animals, "
                     "other_animals, paired, difference, low, high) "
                     "VALUES (?, ?, ?, ?, ?, ?, round(?, 6), round(?, 6), round(?, 6))",
                     VALUES(TEXT(measure), TEXT(group), TEXT(other), WHOLE(first.n),
                            WHOLE(is_paired ? first.n : second.n), WHOLE(is_paired),
                            REAL(difference.mean), REAL(difference.low), REAL(difference.high)));
    }
    free((void *)first.values);
    free((void *)second.values);
}

/* Fainter calls are missed or cut short, which moves every other result. The calls that are missed
 * do not count in snr_db, so it understates how much fainter a group is. Even 1 dB therefore
 * matters if its interval excludes 0, and 3 dB matters in any case. */
static void flag_unequal_snr(struct study *study)
{
    database_script(study->database,
                    "UPDATE differences SET snr_differs = (\"group\", other_group) IN ("
                    "  SELECT \"group\", other_group FROM differences WHERE measure = 'snr_db' "
                    "    AND abs(difference) >= iif(low > 0 OR high < 0, 1, 3))");
    study_tell_omissions(
        study, log_warning,
        "SELECT printf('The signal-to-noise ratio of %s is %.1f dB %s than that of %s. Fainter calls '"
        "  || 'are missed or cut short, so any other difference between groups may come from that', "
        "  \"group\", abs(difference), iif(difference < 0, 'lower', 'higher'), other_group) "
        "FROM differences WHERE measure = 'snr_db' AND snr_differs "
        "ORDER BY abs(difference) DESC LIMIT 1",
        NO_VALUES);
}

/* A group in louder noise loses its faint calls, and the rest may have the same SNR as another's.
 */
static void tell_of_unequal_noise(struct study *study)
{
    study_tell_omissions(
        study, log_warning,
        "SELECT printf('A call had to be %.1f dB louder to be heard in %s than in %s. Unless only the '"
        "  || 'gain differs, a difference between those groups may come from that noise', abs(difference), "
        "  iif(difference > 0, \"group\", other_group), iif(difference > 0, other_group, \"group\")) "
        "FROM differences WHERE measure = 'faintest_dbfs' AND abs(difference) >= 3 "
        "ORDER BY abs(difference) DESC LIMIT 1",
        NO_VALUES);
}

void groups_compare(struct study *study)
{
    struct database *database = study->database;
    sqlite3_stmt *pairs = database_query(database, study_sql("group_pairs.sql"), NO_VALUES);
    while (database_row(database, pairs)) {
        const char *group = row_text(pairs, 0);
        const char *other = row_text(pairs, 1);
        bool is_paired = row_whole(pairs, 2);
        sqlite3_stmt *measures =
            database_query(database, "SELECT DISTINCT measure FROM profile", NO_VALUES);
        while (database_row(database, measures))
            compare(database, row_text(measures, 0), group, other, is_paired);
        if (!is_paired && row_text_or_null(pairs, 3))
            study_tell_omissions(study, log_warning,
                                 "SELECT printf('The difference between %s and %s leaves out "
                                 "what has the keys of both: %s', ?, ?, ?)",
                                 VALUES(TEXT(group), TEXT(other), TEXT(row_text(pairs, 3))));
    }
    flag_unequal_snr(study);
    tell_of_unequal_noise(study);
}
