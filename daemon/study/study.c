#include "daemon/study/study.h"

#include "daemon/engine/current_store.h"
#include "daemon/store/calls_table.h"
#include "daemon/store/open.h"
#include "daemon/store/progress.h"
#include "daemon/store/recordings.h"
#include "daemon/system/embedded.h"
#include "daemon/system/log.h"

#include <stdlib.h>

extern const struct embedded_file study_files[];

bool study_check_out_folder(const char *folder, bool may_replace, struct error *error)
{
    if (folder_has(folder, STORE_FILE))
        return error_set(error, "%s holds a store; choose another folder", folder);
    return may_replace || folder_is_unused(folder) ||
           error_set(error, "%s is not empty; choose another folder, or give --force", folder);
}

const struct study_rules *study_rules_for(struct database *database)
{
    static const struct study_rules live = {.has_named_cages = true, .orders_by_clock = true};
    static const struct study_rules analysed = {.has_files = true};
    return stored_is_live(database) ? &live : &analysed;
}

bool study_open(struct study *study, struct error *error)
{
    study->omissions = cJSON_CreateArray();
    const char *first = study->parts[0].folder;
    study->database = store_open_current(first, study->parts[0].config, error);
    if (!study->database || !stored_check_finished(study->database, first, error))
        return false;
    study->rules = study_rules_for(study->database);
    if (study->n_parts == 1)
        return true;
    struct database *copy = database_copy_to_temporary(study->database);
    database_close(study->database);
    study->database = copy;
    merging_begin(copy, first);
    for (struct study_part *part = study->parts + 1; part < study->parts + study->n_parts; part++) {
        struct merged_part merged = {part->folder};
        if (!store_merge_current(copy, &merged, part->config, error))
            return false;
        part->calls_before = merged.calls_before;
        part->recordings_before = merged.recordings_before;
    }
    if (database_number(copy, "SELECT count(DISTINCT dictionary) FROM calls", NO_VALUES) > 1)
        log_warning("these results have dictionaries of their own, so their types are kept apart; "
                    "to compare types, first make them one with squeakd merge");
    return true;
}

void study_close(struct study *study)
{
    database_close(study->database);
    cJSON_Delete(study->omissions);
    for (size_t i = 0; i < study->n_kept_sql; i++)
        free(study->kept_sql[i]);
    free(study->kept_sql);
}

const struct study_part *study_part_of(const struct study *study, double recording)
{
    size_t part = 0;
    while (part + 1 < study->n_parts &&
           recording > (double)study->parts[part + 1].recordings_before)
        part++;
    return &study->parts[part];
}

const char *study_sql(const char *file)
{
    return embedded_find(study_files, file)->text;
}

const char *study_keep_sql(struct study *study, char *sql)
{
    RESERVE(study->kept_sql, study->kept_sql_capacity, study->n_kept_sql + 1);
    return study->kept_sql[study->n_kept_sql++] = sql;
}

void study_tell_omissions(struct study *study, void (*log)(const char *format, ...),
                          const char *sql, struct values values)
{
    sqlite3_stmt *rows = database_query(study->database, sql, values);
    while (database_row(study->database, rows)) {
        log("%s", row_text(rows, 0));
        json_add_text(json_append_object(study->omissions), "text", row_text(rows, 0));
    }
}

bool study_open_output(const struct study *study, const char *name, struct output *output,
                       struct error *error)
{
    return output_set_open(study->outputs, name, NAME_IS_SQUEAKDS, output, error);
}

bool study_close_output(const struct study *study, struct output *output, struct error *error)
{
    return output_close(output, !database_check(study->database, error), error);
}

bool study_write_csv(struct study *study, const char *name, const char *sql, struct error *error)
{
    struct output output;
    if (!study_open_output(study, name, &output, error))
        return false;
    rows_write_csv(study->database, database_query(study->database, sql, NO_VALUES), output.file);
    return study_close_output(study, &output, error);
}
