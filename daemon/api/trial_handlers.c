/* The requests about trials, marks and other clocks. One that gives no time takes that of its
 * arrival. */
#include "daemon/api/handling.h"
#include "daemon/store/stretches.h"
#include "daemon/store/sync.h"
#include "daemon/store/trials.h"
#include "proto/replies.h"

#include <inttypes.h>
#include <stdlib.h>

bool handle_trials(struct handling *handling)
{
    stored_trials(handling->database, reply_append_trial,
                  cJSON_AddArrayToObject(handling->reply, "trials"));
    stored_marks(handling->database, reply_append_mark,
                 cJSON_AddArrayToObject(handling->reply, "marks"));
    return true;
}

static bool check_cage(struct handling *handling, const char *cage)
{
    return engine_has_cage(handling->engine, cage) || stored_has_cage(handling->database, cage) ||
           refuse(&handling->refusal, "unknown_cage", "no cage %s has been listened to", cage);
}

/* A trial must line up with what the cage's own host heard. */
static double shift_of_cage_s(const struct handling *handling)
{
    double remote_s = stored_remote_shift_s(handling->database, handling->request->note.cage);
    return isnan(remote_s) ? handling->request->clock_shift_s : remote_s;
}

static bool save(struct handling *handling, struct transaction *transaction, double time_s)
{
    json_add_time(handling->reply, "time", time_s);
    return handling_save(handling, transaction);
}

bool handle_start_trial(struct handling *handling)
{
    if (!check_cage(handling, handling->request->note.cage))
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
    return save(handling, transaction, trial.from_time_s);
}

bool handle_stop_trial(struct handling *handling)
{
    const char *cage = handling->request->note.cage;
    if (!check_cage(handling, cage))
        return false;
    /* While the disk fails, its start may still be waiting. */
    if (store_status(handling->engine->store).health == HEALTH_OK &&
        !stored_has_running_trial(handling->database, cage))
        return refuse(&handling->refusal, "no_trial", "no trial is running in cage %s", cage);
    struct transaction *transaction = transaction_create();
    transaction_end_trial(transaction, cage, handling->request->arrived_time_s,
                          shift_of_cage_s(handling));
    return save(handling, transaction, handling->request->arrived_time_s);
}

bool handle_mark(struct handling *handling)
{
    const struct note_on_cage *note = &handling->request->note;
    const cJSON *cage;
    cJSON_ArrayForEach (cage, note->cages)
        if (!check_cage(handling, cage->valuestring))
            return false;
    struct mark mark = {.text = note->text,
                        .time_s =
                            isnan(note->time_s) ? handling->request->arrived_time_s : note->time_s};
    struct transaction *transaction = transaction_create();
    cJSON_ArrayForEach (cage, note->cages) {
        mark.cage = cage->valuestring;
        transaction_add_mark(transaction, &mark);
    }
    if (!save(handling, transaction, mark.time_s))
        return false;
    mark.cage = note->cages->child->valuestring;
    json_add_id(handling->reply, "mark", stored_mark_id(handling->database, &mark));
    return true;
}

bool handle_clock_rows(struct handling *handling)
{
    const struct clock_change *change = &handling->request->clock_change;
    for (size_t i = 0; i < change->n; i++)
        if (isnan(stored_time_at_s(handling->database, change->parts[i].recording, 0)))
            return refuse(&handling->refusal, "unknown_recording", "there is no recording %" PRIu64,
                          change->parts[i].recording);
    struct transaction *transaction = transaction_create();
    transaction_change_clocks(transaction, change);
    return handling_save(handling, transaction);
}

bool handle_remove_mark(struct handling *handling)
{
    uint64_t id = handling->request->mark;
    if (!stored_has_mark(handling->database, id))
        return refuse(&handling->refusal, "unknown_mark", "there is no mark %" PRIu64, id);
    struct transaction *transaction = transaction_create();
    transaction_remove_mark(transaction, &(struct mark){.id = id});
    return handling_save(handling, transaction);
}
