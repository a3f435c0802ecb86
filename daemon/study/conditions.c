#include "daemon/study/conditions.h"

#include "core/measure/measures.h"
#include "core/text.h"
#include "proto/metadata.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static bool read_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end > text && !*end && isfinite(*number);
}

/* Against a number, a value counts by its own number, as P8 does on an axis. The result is NaN if
 * it has none. Anything else is compared as people sort names. */
static double order_of(const char *own, const char *wanted)
{
    double number;
    if (!read_number(wanted, &number))
        return strcasecmp(own, wanted) == 0 ? 0 : strverscmp(own, wanted);
    while (isalpha((unsigned char)*own) || *own == ' ' || *own == '_')
        own++;
    char *end;
    double difference = strtod(own, &end) - number;
    return end > own ? difference : NAN;
}

/* What lacks a value meets only "!=". */
static void meets(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    const char *own = (const char *)sqlite3_value_text(arguments[0]);
    const char *signs = (const char *)sqlite3_value_text(arguments[1]);
    const char *wanted = (const char *)sqlite3_value_text(arguments[2]);
    if (own && wanted && strpbrk(signs, "<>")) {
        double order = order_of(own, wanted);
        sqlite3_result_int(context, (order < 0 && signs[0] == '<') ||
                                        (order > 0 && signs[0] == '>') ||
                                        (order == 0 && signs[1] == '='));
        return;
    }
    bool is_same = own && wanted ? strcasecmp(own, wanted) == 0 : own == wanted;
    sqlite3_result_int(context, is_same != (signs[0] == '!'));
}

static bool add_condition(struct database *database, char *text, struct error *error)
{
    static const char *const operators[] = {"!=", "<=", ">=", "=", "<", ">"};
    char *at = text + strcspn(text, "!<>=");
    size_t which = 0;
    while (which < COUNT_OF(operators) && !text_starts_with(at, operators[which]))
        which++;
    *at = '\0';
    char key[METADATA_KEY_BYTES];
    metadata_key(text, key);
    if (which == COUNT_OF(operators) || !key[0])
        return error_set(error, "--where must be like cage=a1,animal!=m3,duration_ms>20");
    database_run(
        database, "INSERT INTO conditions (key, operator, value) VALUES (?, ?, ?)",
        VALUES(TEXT(key), TEXT(operators[which]), TEXT(text_trim(at + strlen(operators[which])))));
    return true;
}

bool conditions_read(struct study *study, struct error *error)
{
    struct database *database = study->database;
    sqlite3_create_function(database_connection(database), "meets", 3, SQLITE_UTF8, NULL, meets,
                            NULL, NULL);
    database_script(database, "CREATE TEMP TABLE conditions (key, operator, value)");
    char *copy = study->selection.where ? memory_text(study->selection.where) : NULL;
    bool valid = true;
    for (char *rest = copy; valid && rest;)
        valid = add_condition(database, strsep(&rest, ","), error);
    free(copy);
    return valid;
}

/* Each has its SQL on labelled_calls, and all the values that it can have if those are fixed. */
static const struct call_key {
    const char *key, *sql;
    const char *const *values;
    size_t n_values;
    const char *standing_value; /* It may be asked for even if no call has it. */
} call_keys[] = {
    {"type", "iif(outlier, 'outlier', label)", .standing_value = "outlier"},
    {"label", "label"},
    {"name", "name"},
    {"jump_class", "jump_class"},
    {"shape", "shape", call_shape_names, N_CALL_SHAPES},
    {"rat_class", "rat_class", rat_class_names, N_RAT_CLASSES},
    {"band", BAND_SQL, (const char *const[]){"22_khz", "50_khz"}, 2},
};

static bool check_fixed_value(const struct call_key *own, const char *value, struct error *error)
{
    char known[400] = "";
    for (size_t i = 0; i < own->n_values; i++) {
        if (strcasecmp(own->values[i], value) == 0)
            return true;
        if (own->values[i][0])
            snprintf(known + strlen(known), sizeof known - strlen(known), " %s", own->values[i]);
    }
    return error_set(error, "--where: there is no %s \"%.100s\"; they are:%s", own->key, value,
                     known);
}

/* A mistyped name or type would choose all calls or none, and nobody would notice. */
static bool check_stored_value(struct study *study, const struct call_key *own, const char *value,
                               struct error *error)
{
    struct database *database = study->database;
    char *sql = sqlite3_mprintf(
        "SELECT (SELECT coalesce(group_concat(own, ', '), 'none') FROM (SELECT DISTINCT %s AS own "
        "FROM labelled_calls WHERE own NOT NULL ORDER BY own)) WHERE NOT EXISTS (SELECT 1 FROM "
        "labelled_calls WHERE meets(%s, '=', %Q))",
        own->sql, own->sql, value);
    sqlite3_stmt *known =
        database_query(database, study_keep_sql(study, memory_text(sql)), NO_VALUES);
    bool valid = !database_row(database, known) ||
                 error_set(error, "--where: no call has the %s \"%.100s\"; the values are %.300s",
                           own->key, value, row_text(known, 0));
    sqlite3_reset(known);
    sqlite3_free(sql);
    return valid;
}

static bool check_value(struct study *study, const struct call_key *own, const char *signs,
                        const char *value, struct error *error)
{
    if (own->n_values)
        return check_fixed_value(own, value, error);
    bool needs_no_call = strpbrk(signs, "<>") || !value[0] ||
                         (own->standing_value && strcasecmp(value, own->standing_value) == 0);
    return needs_no_call || check_stored_value(study, own, value, error);
}

/* Writes NULL if the key is none of a call's. */
static bool find_call_sql(struct study *study, const char *key, const char *signs,
                          const char *value, const char **sql, struct error *error)
{
    *sql = NULL;
    for (size_t i = 0; i < COUNT_OF(call_keys); i++)
        if (strcmp(key, call_keys[i].key) == 0) {
            *sql = call_keys[i].sql;
            return check_value(study, &call_keys[i], signs, value, error);
        }
    for (size_t i = 0; i < N_MEASURES; i++)
        *sql = strcmp(key, measure_formats[i].name) == 0 ? measure_formats[i].name : *sql;
    return !*sql || read_number(value, &(double){0}) ||
           error_set(error, "--where: %s needs a number, and not \"%.100s\"", key, value);
}

bool conditions_take_out_calls(struct study *study, struct error *error)
{
    struct database *database = study->database;
    sqlite3_str *condition = sqlite3_str_new(NULL);
    sqlite3_str_appendall(condition, "1");
    cJSON *taken = cJSON_CreateArray();
    sqlite3_stmt *rows = database_query(
        database, "SELECT key, operator, value FROM conditions WHERE key NOT IN known_keys",
        NO_VALUES);
    bool valid = true;
    for (const char *sql; valid && database_row(database, rows);) {
        valid = find_call_sql(study, row_text(rows, 0), row_text(rows, 1), row_text(rows, 2), &sql,
                              error);
        if (!sql)
            continue;
        sqlite3_str_appendf(condition, " AND meets(%s, %Q, %Q)", sql, row_text(rows, 1),
                            row_text_or_null(rows, 2));
        cJSON_AddItemToArray(taken, cJSON_CreateString(row_text(rows, 0)));
    }
    sqlite3_reset(rows);
    char *keys = json_finish(taken);
    database_run(database, "DELETE FROM conditions WHERE key IN (SELECT value FROM json_each(?))",
                 VALUES(TEXT(keys)));
    free(keys);
    study->call_condition = study_keep_sql(study, memory_text(sqlite3_str_value(condition)));
    sqlite3_free(sqlite3_str_finish(condition));
    return valid;
}
