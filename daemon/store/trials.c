#include "daemon/store/trials.h"

#include "daemon/store/overviews.h"

#include <stdlib.h>

bool trials_can_take(struct database *database, const struct request *request,
                     struct refusal *refusal)
{
    const char *cage = request->note.cage;
    if (database_number(database, "SELECT 1 FROM recordings WHERE cage = ?", VALUES(TEXT(cage))) !=
        1)
        return refuse(refusal, "unknown_cage", "no cage %s has been listened to", cage);
    return request->type != REQUEST_STOP_TRIAL ||
           database_number(database, "SELECT 1 FROM trials WHERE cage = ? AND to_time IS NULL",
                           VALUES(TEXT(cage))) == 1 ||
           refuse(refusal, "no_trial", "no trial is running in cage %s", cage);
}

void transaction_add_mark(struct transaction *transaction, const char *cage, double time_s,
                          const char *text)
{
    transaction_add(transaction, "INSERT INTO marks VALUES (NULL, ?, ?, ?)",
                    VALUES(TEXT(cage), REAL(time_s), TEXT(text)));
}

void transaction_add_trial(struct transaction *transaction, const char *cage, const char *name,
                           double from_s, double to_s, const cJSON *metadata)
{
    char *text = cJSON_PrintUnformatted(metadata);
    transaction_add(transaction,
                    "REPLACE INTO trials VALUES ((SELECT trial FROM trials WHERE cage = ?1 AND "
                    "from_time = ?3), ?1, ?2, ?3, ?4, ?5)",
                    VALUES(TEXT(cage), TEXT(name), REAL(from_s), REAL(to_s), TEXT(text)));
    free(text);
}

struct transaction *transaction_of_note(const struct request *request, double time_s)
{
    const struct note_on_cage *note = &request->note;
    struct transaction *transaction = transaction_create(NULL);
    if (request->type == REQUEST_MARK)
        transaction_add_mark(transaction, note->cage, time_s, note->text);
    else
        transaction_add(transaction,
                        "UPDATE trials SET to_time = ? WHERE cage = ? AND to_time IS NULL",
                        VALUES(REAL(time_s), TEXT(note->cage)));
    if (request->type == REQUEST_START_TRIAL)
        transaction_add_trial(transaction, note->cage, note->text, time_s, NAN, note->metadata);
    return transaction;
}

void trials_describe(struct database *database, cJSON *reply)
{
    reply_add_query(reply, "trials", database,
                    "SELECT json_group_array(json_object('cage', cage, 'name', name, 'metadata', "
                    "json(metadata), "
                    "'from', " ISO("from_time") ", 'to', " ISO("to_time") ")) FROM trials",
                    NO_VALUES);
    reply_add_query(reply, "marks", database,
                    "SELECT json_group_array(json_object('cage', cage, 'text', text, 'time', " ISO(
                        "time") ")) FROM marks",
                    NO_VALUES);
}
