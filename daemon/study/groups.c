#include "daemon/study/stages.h"

#include "daemon/system/log.h"

#include <stdlib.h>

bool groups_put_in_order(const struct study *study, struct error *error)
{
    struct database *database = study->database;
    char *named = json_finish(json_split(study->selection.order));
    database_run(database, "CREATE TEMP TABLE ordered AS SELECT value AS word FROM json_each(?)",
                 VALUES(TEXT(named)));
    free(named);
    database_script(database, study_sql("groups.sql"));
    char *fault = database_text(
        database,
        "SELECT printf('--order names \"%s\", but the groups are %s', word, "
        "  (SELECT group_concat(\"group\", ', ') FROM groups)) FROM ordered "
        "WHERE word COLLATE NOCASE NOT IN (SELECT \"group\" FROM groups UNION SELECT value FROM key_values)",
        NO_VALUES);
    bool valid = !fault || error_set(error, "%.800s", fault);
    free(fault);
    return valid;
}

/* Fainter calls are missed or cut short, which moves every other result. The calls that are missed
 * do not count in snr_db, so it understates how much fainter a group is. Even 1 dB therefore
 * matters if its interval excludes 0, and 3 dB matters in any case. */
static void flag_unequal_snr(struct database *database)
{
    database_script(
        database, "UPDATE differences SET snr_differs = coalesce((key, \"group\", other_group) IN ("
                  "  SELECT key, \"group\", other_group FROM differences WHERE measure = 'snr_db' "
                  "    AND (contrast = 'overall' OR (contrast = 'level' AND at IS NULL)) "
                  "    AND abs(difference) >= iif(low > 0 OR high < 0, 1, 3)), 0)");
}

void groups_compare(struct study *study)
{
    database_script(study->database, study_sql("outcomes.sql"));
    contrasts_compute(study);
    flag_unequal_snr(study->database);
    study_tell_omissions(study, log_warning, study_sql("confounds.sql"), NO_VALUES);
    study_tell_omissions(
        study, log_warning,
        "SELECT printf('%d animals have no %s, and each counts as one of its own', count(*), block_key) "
        "FROM units, asked WHERE block_key NOT NULL AND block IS NULL HAVING count(*)",
        NO_VALUES);
}
