#include "daemon/store/trials.h"

#include "daemon/store/recordings.h"

#include <math.h>

void transaction_add_trial(struct transaction *transaction, const struct trial *trial)
{
    transaction_add(transaction,
                    "REPLACE INTO trials (" TRIAL_COLUMNS_SQL ") "
                    "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, coalesce("
                    "  (SELECT trial FROM trials WHERE cage = ?1 AND from_time = ?3), "
                    "  1 + max((SELECT coalesce(max(trial), 0) FROM trials), "
                    "    (SELECT coalesce(max(trial), 0) FROM removed_trials))))",
                    VALUES(TEXT(trial->cage), TEXT(trial->name), REAL(trial->from_time_s),
                           REAL(trial->to_time_s), TEXT(trial->metadata), REAL(trial->from_shift_s),
                           REAL(trial->to_shift_s)));
}

/* A trial that was ended by the start of the next one stays joined to it. */
#define MOVE_END_SQL(value)                                                                        \
    "UPDATE trials SET to_time = " value " WHERE cage = ?1 AND trial <> ?2 "                       \
    "AND to_time = (SELECT from_time FROM trials WHERE trial = ?2) "

void transaction_edit_trial(struct transaction *transaction, const struct trial *trial)
{
    transaction_add(transaction, MOVE_END_SQL("?3") "AND to_time <> ?3",
                    VALUES(TEXT(trial->cage), WHOLE(trial->id), REAL(trial->from_time_s)));
    transaction_add(transaction,
                    "UPDATE trials SET name = ?, from_time = ?, to_time = ?, metadata = ?, "
                    "  to_shift_s = ? WHERE trial = ?",
                    VALUES(TEXT(trial->name), REAL(trial->from_time_s), REAL(trial->to_time_s),
                           TEXT(trial->metadata), REAL(trial->to_shift_s), WHOLE(trial->id)));
}

#define OTHERS_OF_ANIMAL_SQL                                                                       \
    "WHERE trial <> ?1 AND json_patch(metadata, ?2) <> json(metadata) "                            \
    "AND (cage, " ANIMAL_SQL ") = (SELECT cage, " ANIMAL_SQL " FROM trials WHERE trial = ?1)"

void transaction_amend_trials_of_animal(struct transaction *transaction, uint64_t trial,
                                        const char *keys)
{
    transaction_add(transaction,
                    "UPDATE trials SET metadata = json_patch(metadata, ?2) " OTHERS_OF_ANIMAL_SQL,
                    VALUES(WHOLE(trial), TEXT(keys)));
}

uint64_t stored_other_trials_of_animal(struct database *database, uint64_t trial, const char *keys)
{
    return database_whole(database, "SELECT count(*) FROM trials " OTHERS_OF_ANIMAL_SQL,
                          VALUES(WHOLE(trial), TEXT(keys)));
}

void transaction_remove_trial(struct transaction *transaction, const struct trial *trial)
{
    if (trial->id && isnan(trial->to_time_s))
        transaction_add(transaction, MOVE_END_SQL("NULL"),
                        VALUES(TEXT(trial->cage), WHOLE(trial->id)));
    transaction_add(transaction, "DELETE FROM trials WHERE cage = ? AND from_time = ?",
                    VALUES(TEXT(trial->cage), REAL(trial->from_time_s)));
}

void transaction_end_trial(struct transaction *transaction, const char *cage, double time_s,
                           double shift_s)
{
    /* The request may have arrived before that trial began, and waited behind a long job. */
    transaction_add(
        transaction,
        "UPDATE trials SET to_time = max(?1, from_time + (from_shift_s - ?2)), to_shift_s = ?2 "
        "WHERE cage = ?3 AND to_time IS NULL",
        VALUES(REAL(time_s), REAL(shift_s), TEXT(cage)));
}

void transaction_add_mark(struct transaction *transaction, const struct mark *mark)
{
    transaction_add(transaction,
                    "INSERT INTO marks (mark, cage, time, text) VALUES (" NEXT_MARK_SQL
                    ", ?, ?, ?)",
                    VALUES(TEXT(mark->cage), REAL(mark->time_s), TEXT(mark->text)));
}

#define MARK_ID_SQL "SELECT max(mark) FROM marks WHERE cage = ? AND time = ? AND text = ?"

void transaction_remove_mark(struct transaction *transaction, const struct mark *mark)
{
    transaction_add(transaction, "DELETE FROM marks WHERE mark = coalesce(?, (" MARK_ID_SQL "))",
                    VALUES(ID(mark->id), TEXT(mark->cage), REAL(mark->time_s), TEXT(mark->text)));
}

uint64_t stored_mark_id(struct database *database, const struct mark *mark)
{
    struct values values = VALUES(TEXT(mark->cage), REAL(mark->time_s), TEXT(mark->text));
    return database_whole(database, MARK_ID_SQL, values);
}

bool stored_has_mark(struct database *database, uint64_t mark)
{
    return database_has_row(database, "SELECT 1 FROM marks WHERE mark = ?", VALUES(WHOLE(mark)));
}

double stored_remote_shift_s(struct database *database, const char *cage)
{
    return database_number(
        database,
        "SELECT shift_s FROM recordings JOIN listening USING (recording) "
        "WHERE cage = ? AND origin NOT NULL ORDER BY recording DESC, from_s DESC",
        VALUES(TEXT(cage)));
}

bool stored_has_cage(struct database *database, const char *cage)
{
    return database_has_row(database, "SELECT 1 FROM recordings WHERE cage = ?",
                            VALUES(TEXT(cage)));
}

char *stored_latest_keys(struct database *database, const char *cage)
{
    return database_text(
        database,
        "SELECT metadata FROM trials WHERE cage = ? ORDER BY to_time IS NULL DESC, from_time DESC",
        VALUES(TEXT(cage)));
}

double stored_running_trial_from_s(struct database *database, const char *cage)
{
    return database_number(database,
                           "SELECT from_time FROM trials WHERE cage = ? AND to_time IS NULL",
                           VALUES(TEXT(cage)));
}

static bool read_trial(struct database *database, sqlite3_stmt *row, struct trial *trial)
{
    if (!database_row(database, row))
        return false;
    *trial = row_trial(row);
    return true;
}

bool stored_trial(struct database *database, uint64_t id, struct trial *trial)
{
    sqlite3_stmt *row = database_query(
        database, "SELECT " TRIAL_COLUMNS_SQL " FROM trials WHERE trial = ?", VALUES(WHOLE(id)));
    return read_trial(database, row, trial);
}

bool stored_trial_in_the_way(struct database *database, const struct trial *trial,
                             struct trial *other)
{
    sqlite3_stmt *row = database_query(
        database,
        "SELECT " TRIAL_COLUMNS_SQL " FROM trials WHERE cage = ?1 AND trial IS NOT ?2 "
        "AND from_time < coalesce(?4, 1e99) AND coalesce(to_time, 1e99) > ?3 "
        "AND NOT (from_time < ?3 AND to_time IS (SELECT from_time FROM trials WHERE trial = ?2)) "
        "ORDER BY from_time",
        VALUES(TEXT(trial->cage), ID(trial->id), REAL(trial->from_time_s), REAL(trial->to_time_s)));
    return read_trial(database, row, other);
}

struct trial row_trial(sqlite3_stmt *row)
{
    return (struct trial){.cage = row_text(row, 0),
                          .name = row_text(row, 1),
                          .from_time_s = row_number(row, 2),
                          .to_time_s = row_number(row, 3),
                          .metadata = row_text(row, 4),
                          .from_shift_s = row_number(row, 5),
                          .to_shift_s = row_number(row, 6),
                          .id = row_whole(row, 7)};
}

struct mark row_mark(sqlite3_stmt *row)
{
    return (struct mark){.cage = row_text(row, 0),
                         .text = row_text(row, 1),
                         .time_s = row_number(row, 2),
                         .id = row_whole(row, 3)};
}

void stored_trials(struct database *database, const char *cage, double from_s, double to_s,
                   void (*visit)(void *user, const struct trial *trial), void *user)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT " TRIAL_COLUMNS_SQL " FROM trials "
        "WHERE coalesce(cage = ?, 1) AND coalesce(to_time >= ?, 1) AND from_time <= ? ORDER BY from_time, trial",
        VALUES(TEXT(cage), REAL(from_s), REAL(to_s)));
    while (database_row(database, rows)) {
        struct trial trial = row_trial(rows);
        visit(user, &trial);
    }
}

void stored_marks(struct database *database, const char *cage, double from_s, double to_s,
                  size_t limit, void (*visit)(void *user, const struct mark *mark), void *user)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT " MARK_COLUMNS_SQL
        " FROM (SELECT * FROM marks WHERE coalesce(cage = ?, 1) AND time BETWEEN ? AND ? "
        "ORDER BY time DESC LIMIT ?) ORDER BY mark",
        VALUES(TEXT(cage), REAL(from_s), REAL(to_s), WHOLE(limit)));
    while (database_row(database, rows)) {
        struct mark mark = row_mark(rows);
        visit(user, &mark);
    }
}

void transaction_set_pause(struct transaction *transaction, const struct pause *pause)
{
    transaction_add(
        transaction, "REPLACE INTO pauses (cage, from_time, to_time) VALUES (?, ?, ?)",
        VALUES(TEXT(pause->cage.name), REAL(pause->from_time_s), REAL(pause->to_time_s)));
}

void stored_pauses(struct database *database, void (*visit)(void *user, const struct pause *pause),
                   void *user)
{
    sqlite3_stmt *rows = database_query(
        database, "SELECT cage, from_time, to_time FROM pauses ORDER BY from_time", NO_VALUES);
    while (database_row(database, rows))
        visit(user, &(struct pause){cage_id_of(row_text(rows, 0), ""), row_number(rows, 1),
                                    row_number(rows, 2)});
}
