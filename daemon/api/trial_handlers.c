/* The requests about trials and marks. Each takes the time at which it arrived. */
#include "daemon/api/handling.h"
#include "daemon/store/trials.h"
#include "proto/replies.h"

#include <inttypes.h>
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
           (engine_has_cage(handling->engine, cage) || stored_has_cage(handling->database, cage) ||
            refuse(&handling->refusal, "unknown_cage", "no cage %s has been listened to", cage));
}

/* A trial must line up with what the cage's own host heard. */
static double shift_of_cage_s(const struct handling *handling)
{
    double remote_s = stored_remote_shift_s(handling->database, handling->request->note.cage);
    return isnan(remote_s) ? handling->request->clock_shift_s : remote_s;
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
                          .from_shift_s = shift_of_cage_s(handling),
                          .metadata = metadata};
    struct transaction *transaction = transaction_create();
    transaction_end_trial(transaction, trial.cage, trial.from_time_s, trial.from_shift_s);
    transaction_add_trial(transaction, &trial);
    free(metadata);
    return save(handling, transaction);
}

bool handle_stop_trial(struct handling *handling)
{
    const char *cage = handling->request->note.cage;
    if (!check_cage(handling))
        return false;
    /* While the disk fails, its start may still be waiting. */
    if (store_status(handling->engine->store).health == HEALTH_OK &&
        !stored_has_running_trial(handling->database, cage))
        return refuse(&handling->refusal, "no_trial", "no trial is running in cage %s", cage);
    struct transaction *transaction = transaction_create();
    transaction_end_trial(transaction, cage, handling->request->arrived_time_s,
                          shift_of_cage_s(handling));
    return save(handling, transaction);
}

bool handle_mark(struct handling *handling)
{
    if (!check_cage(handling))
        return false;
    const struct request *request = handling->request;
    struct mark mark = {
        .cage = request->note.cage, .text = request->note.text, .time_s = request->arrived_time_s};
    struct transaction *transaction = transaction_create();
    transaction_add_mark(transaction, &mark);
    if (!save(handling, transaction))
        return false;
    json_add_id(handling->reply, "mark", stored_mark_id(handling->database, &mark));
    return true;
}

bool handle_remove_mark(struct handling *handling)
{
    uint64_t id = handling->request->mark;
    if (!handling_database(handling))
        return false;
    if (!stored_has_mark(handling->database, id))
        return refuse(&handling->refusal, "unknown_mark", "there is no mark %" PRIu64, id);
    struct transaction *transaction = transaction_create();
    transaction_remove_mark(transaction, &(struct mark){.id = id});
    store_save(handling->engine->store, transaction);
    return handling_wait_until_saved(handling);
}
