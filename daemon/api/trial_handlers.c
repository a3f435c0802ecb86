/* The requests about trials and marks. Each takes the time at which it arrived. */
#include "daemon/api/handling.h"
#include "daemon/store/trials.h"
#include "proto/replies.h"

#include <stdlib.h>

bool handle_trials(struct handling *handling)
{
    if (!handling_database(handling))
        return false;
    stored_trials(handling->database, reply_append_trial,
                  cJSON_AddArrayToObject(handling->reply, "trials"));
    stored_marks(handling->database, reply_append_mark,
                 cJSON_AddArrayToObject(handling->reply, "marks"));
    return true;
}

static bool check_cage(struct handling *handling)
{
    const char *cage = handling->request->note.cage;
    return handling_database(handling) &&
           (stored_has_cage(handling->database, cage) ||
            refuse(&handling->refusal, "unknown_cage", "no cage %s has been listened to", cage));
}

static bool save(struct handling *handling, struct transaction *transaction)
{
    store_save(handling->engine->store, transaction);
    json_add_time(handling->reply, "time", handling->request->arrived_time_s);
    return handling_wait_until_saved(handling);
}

bool handle_start_trial(struct handling *handling)
{
    if (!check_cage(handling))
        return false;
    const struct note_on_cage *note = &handling->request->note;
    char *metadata = cJSON_PrintUnformatted(note->metadata);
    struct trial trial = {.cage = note->cage,
                          .name = note->text,
                          .from_time_s = handling->request->arrived_time_s,
                          .to_time_s = NAN,
                          .metadata = metadata};
    struct transaction *transaction = transaction_create();
    transaction_end_trial(transaction, trial.cage, trial.from_time_s);
    transaction_add_trial(transaction, &trial);
    free(metadata);
    return save(handling, transaction);
}

bool handle_stop_trial(struct handling *handling)
{
    const char *cage = handling->request->note.cage;
    if (!check_cage(handling))
        return false;
    if (!stored_has_running_trial(handling->database, cage))
        return refuse(&handling->refusal, "no_trial", "no trial is running in cage %s", cage);
    struct transaction *transaction = transaction_create();
    transaction_end_trial(transaction, cage, handling->request->arrived_time_s);
    return save(handling, transaction);
}

bool handle_mark(struct handling *handling)
{
    if (!check_cage(handling))
        return false;
    const struct request *request = handling->request;
    struct transaction *transaction = transaction_create();
    transaction_add_mark(transaction, &(struct mark){.cage = request->note.cage,
                                                     .text = request->note.text,
                                                     .time_s = request->arrived_time_s});
    return save(handling, transaction);
}
