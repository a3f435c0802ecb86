#include "daemon/store/calls.h"

#include "daemon/store/patches.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The columns that are written, and read, before those of the measures. */
#define WRITTEN_COLUMNS                                                                                       \
    "call, seq, cage, recording, onset_s, offset_s, time, dictionary, announced_label, "                      \
    "announced_version, learned_label, version, similarity, outlier, jump_class, harmonic, "                  \
    "clipped, overlapped, cut_short, given_name, drawn_step_ms, drawn_contour, corrected, shape, rat_class, " \
    "best_channel, from_cage, from_channel, from_call, down_db, superseded, spread_name"
#define READ_COLUMNS                                                                                                             \
    "call, seq, calls.cage, host, calls.recording, onset_s, offset_s, sort_time, "                                               \
    "calls.dictionary, label, learned_label, version, similarity, outlier, rejected, "                                           \
    "announced_label, calls.name, spread_name, rejected_for, guessed_time NOT NULL, step_ms, contour_hz, jump_class, harmonic, " \
    "clipped, overlapped, cut_short, corrected, shape, rat_class, best_channel"
enum {
    N_WRITTEN_COLUMNS = 32,
};

/* Made once from measure_formats, so that a new measure needs no change here. */
static struct {
    char *insert, *columns, *one;
} sql;

static void make_sql(void)
{
    sqlite3_str *names = sqlite3_str_new(NULL);
    sqlite3_str *slots = sqlite3_str_new(NULL);
    for (size_t i = 0; i < N_MEASURES; i++)
        sqlite3_str_appendf(names, ", %s", measure_formats[i].name);
    for (size_t i = 0; i < N_WRITTEN_COLUMNS + N_MEASURES; i++)
        sqlite3_str_appendall(slots, i ? ", ?" : "?");
    sql.insert = memory_format("INSERT INTO calls (" WRITTEN_COLUMNS "%s) VALUES (%s)",
                               sqlite3_str_value(names), sqlite3_str_value(slots));
    sql.columns = memory_format(READ_COLUMNS "%s", sqlite3_str_value(names));
    sql.one = memory_format(
        "SELECT %s FROM labelled_calls AS calls " CALL_JOINS_SQL "WHERE call = ?", sql.columns);
    sqlite3_free(sqlite3_str_finish(names));
    sqlite3_free(sqlite3_str_finish(slots));
}

static void need_sql(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_sql);
}

/* As in an event. */
static char *contour_text(const struct call_row *call)
{
    cJSON *json = cJSON_CreateObject();
    json_add_floats(json, "hz", call->contour_hz, call->n_contour, 1, 1, 0);
    char *text = cJSON_PrintUnformatted(json->child);
    cJSON_Delete(json);
    return text;
}

void transaction_add_call(struct transaction *transaction, const struct call_row *call,
                          const struct patch *patch)
{
    const struct measures *measures = &call->measures;
    const struct labelling *labelling = &call->labelling;
    struct type_match match = labelling->match;
    bool is_overheard = call->from.cage[0];
    char *contour = call->has_no_event ? contour_text(call) : NULL;
    struct value values[N_WRITTEN_COLUMNS + N_MEASURES] = {
        WHOLE(call->id),
        SEQ,
        TEXT(call->cage.name),
        WHOLE(call->recording),
        REAL(rounded(call->onset_s, ONSET_DECIMALS)),
        REAL(rounded(call->offset_s, ONSET_DECIMALS)),
        REAL(rounded(call->time_s, TIME_DECIMALS)),
        TEXT(labelling->dictionary),
        ID(match.label),
        ID(labelling->version),
        ID(labelling->learned_label),
        ID(labelling->version),
        REAL(match.label ? rounded(match.similarity, SIMILARITY_DECIMALS) : NAN),
        WHOLE(match.outlier),
        TEXT(measures->jump_class),
        WHOLE(measures->harmonic),
        WHOLE(measures->clipped),
        WHOLE(measures->overlapped),
        WHOLE(measures->cut_short),
        TEXT(call->given_name),
        REAL(contour ? rounded(call->contour_step_ms, 4) : NAN),
        TEXT(contour),
        WHOLE(call->is_drawn),
        TEXT(call_shape_names[measures->shape]),
        TEXT(rat_class_names[measures->rat_class]),
        ID(call->best_channel),
        TEXT(call->from.cage),
        ID(call->from.channel),
        ID(call->from.call),
        REAL(is_overheard ? rounded(call->from.down_db, 1) : NAN),
        ID(is_overheard),
        TEXT(labelling->spread_name),
    };
    for (size_t i = 0; i < N_MEASURES; i++)
        values[N_WRITTEN_COLUMNS + i] =
            REAL(rounded(measures->values[i], measure_formats[i].decimals));
    need_sql();
    transaction->has_call = !call->has_no_event;
    transaction->call_time_s = call->time_s;
    transaction_add(transaction, sql.insert, (struct values){values, COUNT_OF(values)});
    transaction_add_patch(transaction, call->id, patch);
    free(contour);
}

#define IS_REJECTED_SQL(label)                                                                     \
    "EXISTS (SELECT * FROM types WHERE dictionary = calls.dictionary "                             \
    "AND label = " label " AND rejected)"

void transaction_add_relabelling(struct transaction *transaction, uint64_t call,
                                 const struct labelling *labelling, bool renames)
{
    transaction_add(
        transaction,
        "UPDATE calls SET learned_label = ?1, version = ?2, similarity = ?3, outlier = ?4, "
        "  spread_name = iif(?7, ?6, coalesce(spread_name, ?6)) "
        "WHERE call = ?5 AND coalesce(version <= ?2, 1) AND " IS_REJECTED_SQL(
            "learned_label") " <= " IS_REJECTED_SQL("?1"),
        VALUES(WHOLE(labelling->learned_label), WHOLE(labelling->version),
               REAL(rounded(labelling->match.similarity, SIMILARITY_DECIMALS)),
               WHOLE(labelling->match.outlier), WHOLE(call), TEXT(labelling->spread_name),
               WHOLE(renames)));
}

void transaction_add_interference(struct transaction *transaction, const struct false_call *call)
{
    transaction_set_event(transaction, saved_event_of_interference(call));
    transaction_add(transaction,
                    "UPDATE calls SET interference = 1 WHERE recording = ? AND onset_s = ? AND "
                    "from_cage IS NULL",
                    VALUES(WHOLE(call->recording), REAL(rounded(call->onset_s, ONSET_DECIMALS))));
}

const char *call_columns_sql(void)
{
    need_sql();
    return sql.columns;
}

/* Each of these reads the next columns of READ_COLUMNS, and moves *column past them. */
static void read_labelling(sqlite3_stmt *row, int *column, struct labelling *labelling)
{
    snprintf(labelling->dictionary, sizeof labelling->dictionary, "%s", row_text(row, (*column)++));
    labelling->match.label = sqlite3_column_int(row, (*column)++);
    labelling->learned_label = sqlite3_column_int(row, (*column)++);
    labelling->version = sqlite3_column_int(row, (*column)++);
    labelling->match.similarity = (float)row_number(row, (*column)++);
    labelling->match.outlier = sqlite3_column_int(row, (*column)++);
    labelling->rejected = sqlite3_column_int(row, (*column)++);
    labelling->name[0] = '\0';
}

/* The list holds whole numbers and nulls. A JSON tree of it would take a third of an export's time.
 * The caller frees the result. */
static float *read_contour(sqlite3_stmt *row, int *column, struct call_row *call)
{
    call->contour_step_ms = row_number(row, (*column)++);
    const char *list = row_text(row, (*column)++);
    float *contour_hz = NEW_ARRAY(float, strlen(list));
    for (const char *before = *list ? list : NULL; before && before[1] != ']';
         before = strchr(before + 1, ','))
        contour_hz[call->n_contour++] =
            before[1] == 'n' ? NAN : (float)strtol(before + 1, NULL, 10);
    call->contour_hz = contour_hz;
    return contour_hz;
}

/* Returns the index of the name, or 0 for one that is empty or unknown. */
static size_t read_class(sqlite3_stmt *row, int *column, const char *const *names)
{
    const char *name = row_text(row, (*column)++);
    for (size_t i = 0; names[i]; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    return 0;
}

static void read_measures(sqlite3_stmt *row, int *column, struct call_row *call)
{
    struct measures *measures = &call->measures;
    snprintf(measures->jump_class, sizeof measures->jump_class, "%s", row_text(row, (*column)++));
    measures->harmonic = sqlite3_column_int(row, (*column)++);
    measures->clipped = sqlite3_column_int(row, (*column)++);
    measures->overlapped = sqlite3_column_int(row, (*column)++);
    measures->cut_short = sqlite3_column_int(row, (*column)++);
    call->is_drawn = sqlite3_column_int(row, (*column)++);
    measures->shape = (enum call_shape)read_class(row, column, call_shape_names);
    measures->rat_class = (enum rat_class)read_class(row, column, rat_class_names);
    call->best_channel = sqlite3_column_int(row, (*column)++);
    for (size_t i = 0; i < N_MEASURES; i++)
        measures->values[i] = row_number(row, (*column)++);
}

void row_visit_call(sqlite3_stmt *row, stored_call_fn *visit, void *user)
{
    struct stored_call call = {
        .row = {.id = row_whole(row, 0),
                .cage = cage_id_of(row_text(row, 2), row_text(row, 3)),
                .recording = row_whole(row, 4),
                .onset_s = row_number(row, 5),
                .offset_s = row_number(row, 6),
                .time_s = row_number(row, 7)},
        .seq = row_whole(row, 1),
    };
    int column = 8;
    read_labelling(row, &column, &call.row.labelling);
    call.announced_label = sqlite3_column_int(row, column++);
    call.name = row_text_or_null(row, column++);
    call.spread_name = row_text_or_null(row, column++);
    call.rejected_for = row_text_or_null(row, column++);
    call.row.has_guessed_time = sqlite3_column_int(row, column++);
    float *contour_hz = read_contour(row, &column, &call.row);
    read_measures(row, &column, &call.row);
    visit(user, &call);
    free(contour_hz);
}

bool stored_call(struct database *database, uint64_t call, stored_call_fn *visit, void *user)
{
    need_sql();
    sqlite3_stmt *row = database_query(database, sql.one, VALUES(WHOLE(call)));
    bool is_found = database_row(database, row);
    if (is_found)
        row_visit_call(row, visit, user);
    return is_found;
}

bool stored_has_unsigned_clip(struct database *database, uint64_t call)
{
    return database_has_row(database,
                            "SELECT 1 FROM calls JOIN recordings USING (recording) "
                            "WHERE call = ? AND squeakd IN ('0.1.0', '0.2.0') "
                            "  AND settings ->> '$.\"audio.clips\"' = 'yes'",
                            VALUES(WHOLE(call)));
}

/* Both margins are alike, unless a gap or the end of a file cut one short. */
double stored_clip_lead_s(struct database *database, uint64_t call, size_t n_frames)
{
    return database_number(
        database,
        "WITH own AS (SELECT recording, onset_s, offset_s, "
        "    max(0, 1.0 * ?2 / rate_hz - (offset_s - onset_s)) AS margins_s "
        "  FROM calls JOIN recordings USING (recording) WHERE call = ?1) "
        "SELECT min(onset_s - from_s, "
        "  max(margins_s / 2, iif(to_s >= offset_s, margins_s - (to_s - offset_s), 0))) "
        "FROM own JOIN listening USING (recording) WHERE from_s <= onset_s "
        "ORDER BY from_s DESC LIMIT 1",
        VALUES(WHOLE(call), WHOLE(n_frames)));
}

size_t stored_gap_call_count(struct database *database, uint64_t after_seq)
{
    return database_whole(
        database, "SELECT count(*) FROM labelled_calls WHERE seq > ? AND rejected_for = 'gap'",
        VALUES(WHOLE(after_seq)));
}

size_t stored_type_count(struct database *database)
{
    return database_whole(
        database,
        "SELECT count(*) FROM (SELECT DISTINCT dictionary, label FROM labelled_calls "
        "  WHERE label NOT NULL AND NOT rejected)",
        NO_VALUES);
}

uint64_t stored_call_count(struct database *database, const char *dictionary)
{
    return database_whole(database,
                          "SELECT count(*) FROM calls WHERE dictionary = ? AND superseded IS NULL",
                          VALUES(TEXT(dictionary)));
}

char *stored_steps(struct database *database, const char *dictionary, size_t max_steps)
{
    return database_text(
        database,
        "WITH latest AS ("
        "  SELECT * FROM labelled_calls WHERE dictionary = ? AND NOT rejected "
        "  ORDER BY call DESC LIMIT 20000), "
        "pairs AS ("
        "  SELECT lag(label) OVER run AS earlier, label, "
        "    onset_s - lag(offset_s) OVER run AS gap_s "
        "  FROM latest WINDOW run AS (PARTITION BY recording ORDER BY onset_s)) "
        "SELECT json_group_array(json_object('from', earlier, 'to', label, 'count', n)) "
        "FROM ("
        "  SELECT earlier, label, count(*) AS n FROM pairs WHERE gap_s <= ? AND earlier <> label "
        "  GROUP BY 1, 2 ORDER BY 3 DESC LIMIT ?)",
        VALUES(TEXT(dictionary), REAL(USUAL_BOUT_GAP_MS / 1e3), WHOLE(max_steps)));
}
