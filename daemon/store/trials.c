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

struct record *record_of_note(const struct request *request, double time_s)
{
    const struct note_on_cage *note = &request->note;
    struct record *record = record_create(NULL);
    if (request->type == REQUEST_MARK)
        record_add(record, "INSERT INTO marks VALUES (?, ?, ?)",
                   VALUES(TEXT(note->cage), REAL(time_s), TEXT(note->text)));
    else
        record_add(record, "UPDATE trials SET to_time = ? WHERE cage = ? AND to_time IS NULL",
                   VALUES(REAL(time_s), TEXT(note->cage)));
    if (request->type == REQUEST_START_TRIAL) {
        char *metadata = cJSON_PrintUnformatted(note->metadata);
        record_add(record, "INSERT INTO trials VALUES (?, ?, ?, NULL, ?)",
                   VALUES(TEXT(note->cage), TEXT(note->text), REAL(time_s), TEXT(metadata)));
        free(metadata);
    }
    return record;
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
