#include "daemon/store/changes.h"

#include "daemon/store/stretches.h"

#include <stdio.h>

const char *const effect_names[N_EFFECT_KINDS] = {"drawn",      "kept",     "left",     "removed",
                                                  "rejected",   "accepted", "named",    "example",
                                                  "relabelled", "checked",  "unchecked"};

void effects_add(struct effects *effects, struct effect effect, const char *name)
{
    snprintf(effect.name, sizeof effect.name, "%s", name ? name : "");
    RESERVE(effects->items, effects->capacity, effects->n + 1);
    effects->items[effects->n++] = effect;
}

#define AUDIO_OF(recording) "(SELECT audio FROM recordings WHERE recording = " recording ")"

void transaction_add_change(struct transaction *transaction, const struct user_change *change,
                            const char *author, double time_s)
{
    bool has_span = change->recording;
    transaction_add(
        transaction,
        "INSERT INTO changes "
        "  (change, time, action, author, fixed, audio, from_s, to_s, dictionary, label, target, name, "
        "  part_of) "
        "VALUES (?1, ?2, ?3, ?4, ?5, " AUDIO_OF("?6") ", ?7, ?8, ?9, ?10, ?11, ?12, ?13)",
        VALUES(WHOLE(change->id), REAL(time_s), TEXT(change->action), TEXT(author),
               WHOLE(change->is_fixed), ID(change->recording),
               REAL(has_span ? change->span.onset_s : NAN),
               REAL(has_span ? change->span.offset_s : NAN), TEXT(change->dictionary),
               ID(change->label), ID(change->target), TEXT(change->name), ID(change->part_of)));
    if (!change->is_fixed)
        transaction_add(transaction,
                        "UPDATE changes SET redo_order = NULL "
                        "WHERE redo_order NOT NULL AND undone_by IS ?1 "
                        "  AND (dictionary = ?2 OR audio = " AUDIO_OF("?3") ")",
                        VALUES(TEXT(author), TEXT(change->dictionary), ID(change->recording)));
}

void transaction_add_effect(struct transaction *transaction, uint64_t recording,
                            const struct effect *effect)
{
    transaction_add(
        transaction,
        "INSERT INTO effects (change, effect, audio, from_s, to_s, call, dictionary, label, name) "
        "SELECT ?1, ?2, audio, ?4, ?5, ?6, iif(?7, dictionary, NULL), ?7, ?8 "
        "FROM recordings WHERE recording = ?3",
        VALUES(WHOLE(effect->change), TEXT(effect_names[effect->kind]), WHOLE(recording),
               REAL(effect->span.onset_s), REAL(effect->span.offset_s), ID(effect->call),
               ID(effect->label), TEXT(effect->name)));
}

void transaction_reverse_change(struct transaction *transaction, const struct user_change *change,
                                const char *author)
{
    transaction_add(
        transaction,
        "UPDATE changes SET undone = ?1, undone_by = iif(?1, ?2, NULL), redo_order = iif(?1, 1 + "
        "  (SELECT coalesce(max(redo_order), 0) FROM changes WHERE redo_order NOT NULL), NULL) "
        "WHERE change = ?3",
        VALUES(WHOLE(change->is_undone), TEXT(author), WHOLE(change->id)));
}

/* A change of audio that the result does not have at present waits for that to be added. */
#define CHANGES_SQL                                                                                \
    "SELECT change, action, undone, recording, from_s, to_s, changes.dictionary, label, target, "  \
    "  name, part_of FROM changes LEFT JOIN recordings USING (audio) "                             \
    "WHERE NOT fixed AND (changes.audio IS NULL OR recording NOT NULL) "
#define IN_SCOPE_SQL(author)                                                                       \
    "AND (?1 IS NULL OR changes.dictionary = ?1) AND (?2 IS NULL OR recording = ?2) "              \
    "AND (?3 IS NULL OR " author " = ?3) "

static struct user_change row_change(sqlite3_stmt *row)
{
    struct user_change change = {.id = row_whole(row, 0),
                                 .is_undone = row_whole(row, 2),
                                 .recording = row_whole(row, 3),
                                 .span = {row_number(row, 4), row_number(row, 5)},
                                 .label = sqlite3_column_int(row, 7),
                                 .target = sqlite3_column_int(row, 8),
                                 .part_of = row_whole(row, 10)};
    snprintf(change.action, sizeof change.action, "%s", row_text(row, 1));
    snprintf(change.dictionary, sizeof change.dictionary, "%s", row_text(row, 6));
    snprintf(change.name, sizeof change.name, "%s", row_text(row, 9));
    return change;
}

static struct user_change first_change(struct database *database, const char *sql,
                                       struct values values)
{
    sqlite3_stmt *row = database_query(database, sql, values);
    struct user_change change =
        database_row(database, row) ? row_change(row) : (struct user_change){0};
    sqlite3_reset(row);
    return change;
}

struct user_change stored_undoable(struct database *database, struct change_scope scope)
{
    return first_change(database,
                        CHANGES_SQL IN_SCOPE_SQL("author") "AND NOT undone ORDER BY change DESC",
                        VALUES(TEXT(scope.dictionary), ID(scope.recording), TEXT(scope.author)));
}

struct user_change stored_redoable(struct database *database, struct change_scope scope)
{
    return first_change(
        database,
        CHANGES_SQL IN_SCOPE_SQL("undone_by") "AND redo_order NOT NULL ORDER BY redo_order DESC",
        VALUES(TEXT(scope.dictionary), ID(scope.recording), TEXT(scope.author)));
}

struct user_change stored_change_upon(struct database *database, const struct user_change *change)
{
    return first_change(database,
                        CHANGES_SQL "AND NOT undone AND change > ? AND recording = ? "
                                    "  AND to_s > ? AND from_s < ? AND part_of IS NOT ? "
                                    "ORDER BY change DESC",
                        VALUES(WHOLE(change->id), WHOLE(change->recording),
                               REAL(change->span.onset_s), REAL(change->span.offset_s),
                               WHOLE(change->part_of)));
}

struct user_change *stored_action(struct database *database, const struct user_change *change,
                                  size_t *count)
{
    struct user_change *changes = NULL;
    size_t capacity = 0;
    sqlite3_stmt *rows =
        database_query(database,
                       CHANGES_SQL "AND (change = ?1 OR part_of = ?2) AND undone = ?3 "
                                   "ORDER BY iif(undone, change, -change)",
                       VALUES(WHOLE(change->id), ID(change->part_of), WHOLE(change->is_undone)));
    for (*count = 0; database_row(database, rows); ++*count) {
        RESERVE(changes, capacity, *count + 1);
        changes[*count] = row_change(rows);
    }
    return changes;
}

/* A label of another dictionary, from before the audio was analysed again, means nothing here. */
#define EFFECTS_SQL                                                                                \
    "SELECT change, effect, effects.from_s, effects.to_s, call, effects.label, effects.name, "     \
    "  effects.rowid AS place "                                                                    \
    "FROM recordings CROSS JOIN effects USING (audio) CROSS JOIN changes USING (change) "          \
    "WHERE recording = ?1 AND coalesce(effects.dictionary = recordings.dictionary, "               \
    "  effects.dictionary IS NULL) "

static struct effects read_effects(struct database *database, const char *sql, struct values values)
{
    struct effects effects = {0};
    for (sqlite3_stmt *rows = database_query(database, sql, values); database_row(database, rows);)
        effects_add(&effects,
                    (struct effect){.change = row_whole(rows, 0),
                                    .kind = (enum effect_kind)row_choice(
                                        database, rows, 1, effect_names, N_EFFECT_KINDS),
                                    .span = {row_number(rows, 2), row_number(rows, 3)},
                                    .call = row_whole(rows, 4),
                                    .label = sqlite3_column_int(rows, 5)},
                    row_text(rows, 6));
    return effects;
}

struct effects stored_effects_of(struct database *database, const struct user_change *change)
{
    return read_effects(database, EFFECTS_SQL "AND change = ?2 ORDER BY place",
                        VALUES(WHOLE(change->recording), WHOLE(change->id)));
}

struct effects stored_effects(struct database *database, uint64_t recording, struct interval span)
{
    return read_effects(
        database,
        EFFECTS_SQL "AND NOT undone AND effect IN ('checked', 'unchecked') UNION ALL " EFFECTS_SQL
                    "AND NOT undone AND effect NOT IN ('checked', 'unchecked') "
                    "  AND effects.from_s > ?2 - " LONGEST_CALL_SQL
                    "  AND effects.from_s < ?3 AND effects.to_s > ?2 ORDER BY 1, 8",
        VALUES(WHOLE(recording), REAL(span.onset_s), REAL(span.offset_s)));
}

double *stored_changed_recordings(struct database *database, size_t *count)
{
    return database_numbers(database,
                            "SELECT recording FROM recordings "
                            "WHERE EXISTS (SELECT * FROM effects WHERE audio = recordings.audio) "
                            "ORDER BY recording",
                            NO_VALUES, count);
}
