#include "daemon/study/groups.h"

#include "core/stats/bootstrap.h"
#include "core/text.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>

/* Those that the user has named come first; then numbers by value, and then names. */
static bool order_groups(struct database *database, const char *order, struct error *error)
{
    database_script(database, "CREATE TEMP TABLE wanted_order (name TEXT COLLATE NOCASE)");
    char *copy = order ? memory_text(order) : NULL;
    for (char *rest = copy; rest;)
        database_run(database, "INSERT INTO wanted_order (name) VALUES (?)",
                     VALUES(TEXT(text_trim(strsep(&rest, ",")))));
    free(copy);
    database_script(database,
                    "CREATE TEMP TABLE groups AS SELECT DISTINCT \"group\" FROM chosen ORDER BY "
                    "  (SELECT min(rowid) FROM wanted_order WHERE name = \"group\") NULLS LAST, "
                    "  \"group\" NOT GLOB '[-.0-9]*', CAST(\"group\" AS REAL), "
                    "lower(\"group\") COLLATE numbered");
    char *fault = database_text(
        database,
        "SELECT printf('--order names \"%s\", but the groups are %s', name, "
        "(SELECT group_concat(\"group\", ', ') FROM groups)) "
        "FROM wanted_order WHERE NOT EXISTS (SELECT * FROM groups WHERE name = \"group\")",
        NO_VALUES);
    bool valid = !fault || error_set(error, "%.800s", fault);
    free(fault);
    return valid;
}

/* The caller frees the values. */
static struct sample read_sample(struct database *database, const char *sql, struct values values)
{
    size_t n;
    double *found = database_numbers(database, sql, values, &n);
    return (struct sample){found, n};
}

/* Of its animals that are not in the other group too. */
static struct sample read_own_sample(struct database *database, const char *measure,
                                     const char *group, const char *other)
{
    return read_sample(
        database,
        "SELECT value FROM by_animal_profile WHERE measure = ? AND \"group\" = ? "
        "AND value NOT NULL AND animal NOT IN (SELECT animal FROM members WHERE \"group\" = ?)",
        VALUES(TEXT(measure), TEXT(group), TEXT(other)));
}

/* Of the animals that are in both groups, each less itself. */
static struct sample read_changes(struct database *database, const char *measure, const char *group,
                                  const char *other)
{
    return read_sample(
        database,
        "SELECT a.value - b.value "
        "FROM by_animal_profile AS a JOIN by_animal_profile AS b USING (measure, animal) "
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

static void compare_all(struct study *study)
{
    struct database *database = study->database;
    database_script(database, study_sql("group_pairs.sql"));
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT measure, \"group\", other_group, paired "
                       "FROM (SELECT DISTINCT measure FROM by_animal_profile), group_pairs "
                       "ORDER BY 1, group_pairs.rowid",
                       NO_VALUES);
    while (database_row(database, rows))
        compare(database, row_text(rows, 0), row_text(rows, 1), row_text(rows, 2),
                row_whole(rows, 3));
    study_tell_omissions(study, log_warning,
                         "SELECT printf('The difference between %s and %s leaves out "
                         "what has the keys of both: %s', \"group\", other_group, in_both) "
                         "FROM group_pairs WHERE in_both NOT NULL AND NOT paired",
                         NO_VALUES);
    study_tell_omissions(
        study, log_warning,
        "SELECT printf('The signal-to-noise ratio of %s is %.1f dB %s than that of %s. Fainter calls '"
        "  || 'are missed or cut short, so any other difference between groups may come from that', "
        "  \"group\", abs(difference), iif(difference < 0, 'lower', 'higher'), other_group) "
        "FROM unequal_snr ORDER BY abs(difference) DESC LIMIT 1",
        NO_VALUES);
}

static void make_wide_table(struct database *database)
{
    database_script(database, study_sql("animals.sql"));
    char *view = database_text(
        database,
        "SELECT 'CREATE TEMP VIEW wide_animals AS SELECT \"group\", animal' "
        "  || group_concat(printf(', max(iif(name = %Q, value, NULL)) AS \"%w\"', name, name), '') "
        "  || ' FROM animal_cells JOIN groups USING (\"group\") GROUP BY groups.rowid, animal' "
        "FROM (SELECT name FROM animal_cells GROUP BY 1 ORDER BY min(part), "
        "length(name) * (min(part) = 3), name LIMIT 1900)",
        NO_VALUES);
    if (view)
        database_script(database, view);
    free(view);
}

bool groups_compare(struct study *study, struct error *error)
{
    if (!order_groups(study->database, study->selection.order, error))
        return false;
    compare_all(study);
    make_wide_table(study->database);
    return true;
}
