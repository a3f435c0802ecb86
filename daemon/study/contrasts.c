/* Puts the design's questions to each measure of temp.outcomes, and fills temp.differences. */
#include "daemon/study/design.h"
#include "daemon/study/stages.h"
#include "daemon/system/log.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_VALUES_ALL_COMPARED = 6, /* With more, each is compared with the first alone. */
};

static const char *const question_names[] = {"overall", "level", "within",
                                             "trend",   "bend",  "interaction"};

struct outcome {
    char *name;
    bool is_main, is_share, is_amount;
    struct design_values values;
    size_t capacity;
};

struct comparing {
    struct study *study;
    struct design design;
    struct outcome *outcomes;
    size_t n_outcomes, capacity;

    /* These gather the shares' answers to one question, for the test of the repertoire. */
    double *differences, *errors;
    size_t n_shares;
    double sum_of_degrees;
};

static void read_design(struct comparing *self)
{
    struct database *database = self->study->database;
    struct design *design = &self->design;
    design->n_cells = database_whole(database, "SELECT count(*) FROM groups", NO_VALUES);
    design->n_units = database_whole(database, "SELECT max(unit) + 1 FROM units", NO_VALUES);
    design->has_blocks = self->study->selection.block_key;
    design->cells = NEW_ARRAY(struct design_cell, design->n_cells);
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT groups.rowid - 1, position, place, number FROM groups "
        "JOIN group_values USING (\"group\") JOIN key_values USING (position, value)",
        NO_VALUES);
    while (database_row(database, rows)) {
        struct design_cell *cell = &design->cells[row_whole(rows, 0)];
        int key = sqlite3_column_int(rows, 1), value = sqlite3_column_int(rows, 2);
        cell->values[key] = value;
        cell->level = key == ALONG ? row_number(rows, 3) : cell->level;
        design->n_values[key] = value < design->n_values[key] ? design->n_values[key] : value + 1;
    }
}

static void read_outcomes(struct comparing *self)
{
    struct database *database = self->study->database;
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT measure, is_main, is_share, groups.rowid - 1, unit, avg(value) FROM outcomes "
        "JOIN groups USING (\"group\") JOIN units USING (animal) WHERE value NOT NULL "
        "GROUP BY 1, 4, 5 ORDER BY 1",
        NO_VALUES);
    while (database_row(database, rows)) {
        const char *name = row_text(rows, 0);
        if (!self->n_outcomes || strcmp(name, self->outcomes[self->n_outcomes - 1].name) != 0) {
            RESERVE(self->outcomes, self->capacity, self->n_outcomes + 1);
            /* Levels in dB are logarithms already, and a stereotypy scatters around 0. */
            self->outcomes[self->n_outcomes++] = (struct outcome){
                memory_text(name), row_whole(rows, 1), row_whole(rows, 2),
                row_whole(rows, 2) || !(strstr(name, "_db") || strstr(name, "stereotypy"))};
        }
        struct outcome *own = &self->outcomes[self->n_outcomes - 1];
        RESERVE(own->values.observations, own->capacity, own->values.n + 1);
        own->values.observations[own->values.n++] =
            (struct observation){row_whole(rows, 3), row_whole(rows, 4), row_number(rows, 5)};
    }
}

/* Returns the units that count on one side, as a JSON list of [cell, unit] for the caller to free.
 */
static char *list_side(const struct comparing *self, struct question question,
                       const struct comparison *comparison, int side)
{
    sqlite3_str *list = sqlite3_str_new(NULL);
    for (size_t i = 0; i < comparison->used.n; i++) {
        struct observation own = comparison->used.observations[i];
        if (comparison->weights[own.cell] != 0 &&
            design_side(&self->design, question, own.cell) == side)
            sqlite3_str_appendf(list, ",[%d,%d]", (int)own.cell + 1, (int)own.unit);
    }
    char *text = memory_format("[%s]", sqlite3_str_length(list) ? sqlite3_str_value(list) + 1 : "");
    sqlite3_free(sqlite3_str_finish(list));
    return text;
}

/* Writes how many animals, and how many units, have a value on that side. */
static void count_side(const struct comparing *self, struct question question, const char *measure,
                       const struct comparison *comparison, int side, struct value counts[2])
{
    struct database *database = self->study->database;
    char *list = list_side(self, question, comparison, side);
    sqlite3_stmt *row = database_query(
        database,
        "SELECT count(DISTINCT animal), count(DISTINCT unit) FROM json_each(?) AS used "
        "CROSS JOIN groups ON groups.rowid = used.value ->> 0 "
        "CROSS JOIN units ON unit = used.value ->> 1 CROSS JOIN outcomes USING (\"group\", animal) "
        "WHERE measure = ? AND outcomes.value NOT NULL",
        VALUES(TEXT(list), TEXT(measure)));
    bool has_row = database_row(database, row);
    for (int i = 0; i < 2; i++)
        counts[i] = ID(has_row ? row_whole(row, i) : 0);
    free(list);
}

static void save(const struct comparing *self, struct question question,
                 const struct outcome *outcome, const char *measure,
                 const struct comparison *comparison, struct estimate estimate)
{
    struct value counts[2][2];
    for (int side = 0; side < 2; side++)
        count_side(self, question, outcome->name, comparison, side, counts[side]);
    bool is_plain = question.kind <= QUESTION_WITHIN;
    bool is_main =
        outcome->is_main && question.kind != QUESTION_LEVEL && question.kind != QUESTION_WITHIN;
    database_run(
        self->study->database,
        "INSERT INTO differences (measure, key, \"group\", other_group, contrast, at, family, "
        "  animals, other_animals, units, other_units, paired, mean, other_mean, difference, low, "
        "  high, ratio, ratio_low, ratio_high, df, p) "
        "VALUES (?1, (SELECT key FROM design_keys WHERE position = ?2), "
        "  (SELECT value FROM key_values WHERE position = ?2 AND place = ?3), "
        "  (SELECT value FROM key_values WHERE position = ?2 AND place = ?4), ?5, "
        "  (SELECT value FROM key_values WHERE position = ?6 AND place = ?7), ?, ?, ?, ?, ?, ?, "
        "  round(?, 6), round(?, 6), round(?, 6), round(?, 6), round(?, 6), "
        "  round(?, 6), round(?, 6), round(?, 6), round(?, 2), ?)",
        VALUES(TEXT(measure), WHOLE(question.key), WHOLE(question.value), WHOLE(question.reference),
               TEXT(question_names[question.kind]),
               WHOLE(question.kind == QUESTION_LEVEL ? ALONG : 1), WHOLE(question.at),
               TEXT(is_main            ? "main"
                    : outcome->is_main ? "detail"
                                       : "other"),
               counts[0][0], counts[1][0], counts[0][1], counts[1][1], WHOLE(comparison->is_paired),
               REAL(is_plain ? estimate.mean : NAN), REAL(is_plain ? estimate.other_mean : NAN),
               REAL(estimate.difference), REAL(estimate.low), REAL(estimate.high),
               REAL(estimate.ratio), REAL(estimate.ratio_low), REAL(estimate.ratio_high),
               REAL(estimate.degrees_of_freedom), REAL(estimate.p)));
}

static void tell_of_left_out(const struct comparing *self, struct question question,
                             const struct comparison *comparison)
{
    cJSON *units = cJSON_CreateArray();
    for (size_t unit = 0; unit < self->design.n_units; unit++)
        if (comparison->is_left_out[unit])
            cJSON_AddItemToArray(units, cJSON_CreateNumber((double)unit));
    char *list = json_finish(units);
    study_tell_omissions(
        self->study, log_warning,
        "SELECT printf('The difference between %s and %s leaves out what has the keys of both: %s', "
        "  (SELECT value FROM key_values WHERE position = ?1 AND place = ?2), "
        "  (SELECT value FROM key_values WHERE position = ?1 AND place = ?3), "
        "  group_concat(animal, ', ')) "
        "FROM units WHERE unit IN (SELECT value FROM json_each(?4)) HAVING count(*)",
        VALUES(WHOLE(question.key), WHOLE(question.value), WHOLE(question.reference), TEXT(list)));
    free(list);
}

static void answer(struct comparing *self, struct question question, const struct outcome *outcome)
{
    const struct design *design = &self->design;
    struct comparison comparison;
    bool is_answered = design_compare(design, question, outcome->values, &comparison);
    if (question.kind == QUESTION_OVERALL && strcmp(outcome->name, "calls") == 0)
        tell_of_left_out(self, question, &comparison);
    struct contrast contrast = {comparison.used.observations,
                                comparison.used.n,
                                comparison.weights,
                                design->n_cells,
                                design->n_units,
                                outcome->is_amount && question.kind <= QUESTION_WITHIN};
    struct estimate estimate =
        is_answered ? contrast_estimate(&contrast, self->errors + self->n_shares * design->n_units)
                    : (struct estimate){.p = NAN};
    if (contrast.compares_amounts && !isnan(estimate.p) &&
        (outcome->is_share || strstr(outcome->name, "_share"))) {
        estimate.low = fmax(estimate.low, -1);
        estimate.high = fmin(estimate.high, 1);
    }
    /* Without an interval, anything finer than the overall difference is in the means already. */
    if (is_answered && (!isnan(estimate.p) || question.kind == QUESTION_OVERALL))
        save(self, question, outcome, outcome->name, &comparison, estimate);
    if (outcome->is_share && !isnan(estimate.p)) {
        self->differences[self->n_shares++] = estimate.difference;
        self->sum_of_degrees += estimate.degrees_of_freedom;
    }
    comparison_free(&comparison);
}

/* The difference of a repertoire is the distance between the two lists of shares. */
static void test_repertoire(struct comparing *self, struct question question)
{
    double degrees = self->sum_of_degrees / (double)self->n_shares, squared = 0;
    for (size_t i = 0; i < self->n_shares; i++)
        squared += self->differences[i] * self->differences[i];
    struct estimate estimate = {NAN,
                                NAN,
                                sqrt(squared),
                                NAN,
                                NAN,
                                degrees,
                                contrasts_joint_p(self->differences, self->errors, self->n_shares,
                                                  self->design.n_units, degrees),
                                NAN,
                                NAN,
                                NAN};
    for (size_t i = 0; i < self->n_outcomes; i++) {
        const struct outcome *outcome = &self->outcomes[i];
        struct comparison comparison = {0};
        bool is_saved = outcome->is_share &&
                        design_compare(&self->design, question, outcome->values, &comparison);
        if (is_saved)
            save(self, question, outcome, "repertoire", &comparison, estimate);
        comparison_free(&comparison);
        if (is_saved)
            return;
    }
}

static void ask(struct comparing *self, struct question question)
{
    self->n_shares = 0;
    self->sum_of_degrees = 0;
    for (size_t i = 0; i < self->n_outcomes; i++)
        answer(self, question, &self->outcomes[i]);
    if (self->n_shares > 1 && question.kind == QUESTION_OVERALL)
        test_repertoire(self, question);
}

static void compare_values(struct comparing *self, int key, int value, int reference)
{
    const int *n_values = self->design.n_values;
    const int n_ats[N_QUESTION_KINDS] = {
        [QUESTION_OVERALL] = 1,
        [QUESTION_LEVEL] = n_values[ALONG] > 1 ? n_values[ALONG] : 0,
        [QUESTION_WITHIN] = key == 0 && n_values[1] > 1 ? n_values[1] : 0,
        [QUESTION_TREND] = n_values[ALONG] > 1,
        [QUESTION_BEND] = n_values[ALONG] > 2,
        [QUESTION_INTERACTION] = key == 0 ? n_values[1] : 0};
    for (enum question_kind kind = 0; kind < N_QUESTION_KINDS; kind++) {
        bool has_at =
            kind == QUESTION_LEVEL || kind == QUESTION_WITHIN || kind == QUESTION_INTERACTION;
        for (int at = kind == QUESTION_INTERACTION; at < n_ats[kind]; at++)
            ask(self, (struct question){kind, key, value, reference, has_at ? at : ANY_VALUE});
    }
}

static void ask_all(struct comparing *self)
{
    const int *n_values = self->design.n_values;
    bool has_groups = false;
    for (int key = 0; key < ALONG; key++) {
        has_groups |= n_values[key] > 1;
        int n_references = n_values[key] <= MAX_VALUES_ALL_COMPARED ? n_values[key] : 1;
        for (int reference = 0; reference < n_references; reference++)
            for (int value = reference + 1; value < n_values[key]; value++)
                compare_values(self, key, value, reference);
    }
    if (has_groups || n_values[ALONG] < 2)
        return;
    /* With one group, the question is how it changes. */
    ask(self, (struct question){QUESTION_TREND, ALONG, ANY_VALUE, ANY_VALUE, ANY_VALUE});
    ask(self, (struct question){QUESTION_BEND, ALONG, ANY_VALUE, ANY_VALUE, ANY_VALUE});
    for (int level = 1; level < n_values[ALONG]; level++)
        ask(self, (struct question){QUESTION_LEVEL, ALONG, level, 0, ANY_VALUE});
}

static void adjust_family(struct database *database, const char *family)
{
    size_t n;
    double *values = database_numbers(
        database, "SELECT p FROM differences WHERE family = ? AND p NOT NULL ORDER BY rowid",
        VALUES(TEXT(family)), &n);
    double *rows = database_numbers(
        database, "SELECT rowid FROM differences WHERE family = ? AND p NOT NULL ORDER BY rowid",
        VALUES(TEXT(family)), &n);
    adjust_for_false_discoveries(values, n);
    for (size_t i = 0; i < n; i++)
        database_run(database,
                     "UPDATE differences SET p = printf('%.3g', p) + 0, q = printf('%.3g', ?) + 0 "
                     "WHERE rowid = ?",
                     VALUES(REAL(values[i]), WHOLE(rows[i])));
    free(rows);
    free(values);
}

void contrasts_compute(struct study *study)
{
    struct comparing self = {study};
    read_design(&self);
    read_outcomes(&self);
    self.differences = NEW_ARRAY(double, self.n_outcomes);
    self.errors = NEW_ARRAY(double, (self.n_outcomes + 1) * self.design.n_units);
    if (!database_has_failed(study->database))
        ask_all(&self);
    static const char *const families[] = {"main", "detail", "other"};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        adjust_family(study->database, families[i]);
    for (size_t i = 0; i < self.n_outcomes; i++) {
        free(self.outcomes[i].name);
        free(self.outcomes[i].values.observations);
    }
    free(self.outcomes);
    free(self.differences);
    free(self.errors);
    free(self.design.cells);
}
