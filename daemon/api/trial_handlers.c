/* The requests about trials, pauses, marks and other clocks. One that gives no time takes that of
 * its arrival. */
#include "config/settings.h"
#include "daemon/api/handling.h"
#include "daemon/store/stretches.h"
#include "daemon/store/sync.h"
#include "daemon/store/trials.h"
#include "proto/metadata.h"
#include "proto/replies.h"
#include "proto/timestamp.h"

#include <inttypes.h>
#include <stdlib.h>

/* A phone's clock may be this far ahead of the daemon's. */
static const double max_ahead_s = 120;

bool handle_trials(struct handling *handling)
{
    stored_trials(handling->database, NULL, -INFINITY, INFINITY, reply_append_trial,
                  cJSON_AddArrayToObject(handling->reply, "trials"));
    stored_marks(handling->database, NULL, -INFINITY, INFINITY, INT64_MAX, reply_append_mark,
                 cJSON_AddArrayToObject(handling->reply, "marks"));
    return true;
}

static bool check_cages(struct handling *handling)
{
    const cJSON *cage;
    cJSON_ArrayForEach (cage, handling->request->note.cages)
        if (!engine_has_cage(handling->engine, cage->valuestring) &&
            !stored_has_cage(handling->database, cage->valuestring))
            return refuse(&handling->refusal, "unknown_cage", "no cage %s has been listened to",
                          cage->valuestring);
    return true;
}

/* A trial must line up with what the cage's own host heard. */
static double shift_of_cage_s(const struct handling *handling, const char *cage)
{
    double remote_s = stored_remote_shift_s(handling->database, cage);
    return isnan(remote_s) ? handling->request->clock_shift_s : remote_s;
}

static bool save(struct handling *handling, struct transaction *transaction, double time_s)
{
    json_add_time(handling->reply, "time", time_s);
    return handling_save(handling, transaction);
}

static bool check_not_ahead(struct handling *handling, double time_s)
{
    double ahead_s = time_s - handling->request->arrived_time_s;
    return !(isfinite(time_s) && ahead_s > max_ahead_s) ||
           refuse(&handling->refusal, "bad_field", "that time has not come yet; it is %s from now",
                  duration_in_words(ahead_s).text);
}

static bool check_no_overlap(struct handling *handling, const struct trial *trial)
{
    struct trial other;
    return !stored_trial_in_the_way(handling->database, trial, &other) ||
           refuse(&handling->refusal, "bad_trial",
                  "it would overlap trial %" PRIu64 " in cage %s, \"%.60s\" from %s; "
                  "correct or remove that one first",
                  other.id, trial->cage, other.name, timestamp_in_words(other.from_time_s).text);
}

bool handle_start_trial(struct handling *handling)
{
    const struct note_on_cage *note = &handling->request->note;
    if (!check_cages(handling) || !check_not_ahead(handling, note->time_s))
        return false;
    struct trial trial = {.name = note->text,
                          .from_time_s = fmin(note->time_s, handling->request->arrived_time_s),
                          .to_time_s = NAN};
    const cJSON *cage;
    cJSON_ArrayForEach (cage, note->cages) {
        trial.cage = cage->valuestring;
        /* One that starts now follows the others, even if the clock has been set back. */
        if (!isnan(note->time_s) && !check_no_overlap(handling, &trial))
            return false;
    }
    struct transaction *transaction = transaction_create();
    cJSON_ArrayForEach (cage, note->cages) {
        trial.cage = cage->valuestring;
        trial.from_shift_s = shift_of_cage_s(handling, trial.cage);
        transaction_end_trial(transaction, trial.cage, trial.from_time_s, trial.from_shift_s);
        char *kept = note->keeps_keys ? stored_latest_keys(handling->database, trial.cage) : NULL;
        char *metadata = metadata_amend(kept, note->metadata);
        trial.metadata = metadata;
        transaction_add_trial(transaction, &trial);
        free(metadata);
        free(kept);
    }
    return save(handling, transaction, trial.from_time_s);
}

static bool check_can_stop(struct handling *handling, const char *cage, double time_s)
{
    double from_s = stored_running_trial_from_s(handling->database, cage);
    /* While the disk fails, its start may still be waiting. */
    if (isnan(from_s) && store_status(handling->engine->store).health == HEALTH_OK)
        return refuse(&handling->refusal, "no_trial", "no trial is running in cage %s", cage);
    return !(time_s <= from_s) ||
           refuse(&handling->refusal, "bad_trial", "the trial in cage %s began after that, on %s",
                  cage, timestamp_in_words(from_s).text);
}

bool handle_stop_trial(struct handling *handling)
{
    const struct note_on_cage *note = &handling->request->note;
    if (!check_cages(handling) || !check_not_ahead(handling, note->time_s))
        return false;
    const cJSON *cage;
    cJSON_ArrayForEach (cage, note->cages)
        if (!check_can_stop(handling, cage->valuestring, note->time_s))
            return false;
    double time_s = fmin(note->time_s, handling->request->arrived_time_s);
    struct transaction *transaction = transaction_create();
    cJSON_ArrayForEach (cage, note->cages)
        transaction_end_trial(transaction, cage->valuestring, time_s,
                              shift_of_cage_s(handling, cage->valuestring));
    return save(handling, transaction, time_s);
}

static bool find_trial(struct handling *handling, struct trial *trial)
{
    uint64_t id = handling->request->note.trial;
    return handling_current_database(handling) &&
           (stored_trial(handling->database, id, trial) ||
            refuse(&handling->refusal, "unknown_trial", "there is no trial %" PRIu64, id));
}

static bool change_times(struct handling *handling, struct trial *trial)
{
    const struct note_on_cage *note = &handling->request->note;
    if (isnan(note->time_s) && isnan(note->end_s))
        return true;
    if (!isnan(note->time_s))
        trial->from_time_s = note->time_s;
    if (!isnan(note->end_s)) {
        trial->to_shift_s = isnan(trial->to_time_s) ? trial->from_shift_s : trial->to_shift_s;
        trial->to_time_s = isinf(note->end_s) ? NAN : note->end_s;
    }
    return check_not_ahead(handling, note->time_s) && check_not_ahead(handling, note->end_s) &&
           (!(trial->to_time_s <= trial->from_time_s) ||
            refuse(&handling->refusal, "bad_trial", "a trial must end after it begins")) &&
           check_no_overlap(handling, trial);
}

bool handle_edit_trial(struct handling *handling)
{
    const struct note_on_cage *note = &handling->request->note;
    struct trial trial;
    if (!find_trial(handling, &trial) || !change_times(handling, &trial))
        return false;
    struct transaction *transaction = transaction_create();
    /* A new trial keeps the keys of the last, and so a typing mistake may stand in several. */
    char *changes = metadata_changes(trial.metadata, note->metadata);
    if (note->is_of_whole_animal)
        transaction_amend_trials_of_animal(transaction, trial.id, changes);
    else
        json_add_whole(handling->reply, "others",
                       stored_other_trials_of_animal(handling->database, trial.id, changes));
    free(changes);
    char *metadata = metadata_amend(trial.metadata, note->metadata);
    trial.metadata = metadata;
    trial.name = note->text[0] ? note->text : trial.name;
    transaction_edit_trial(transaction, &trial);
    free(metadata);
    return handling_save(handling, transaction);
}

bool handle_remove_trial(struct handling *handling)
{
    struct trial trial;
    if (!find_trial(handling, &trial))
        return false;
    struct transaction *transaction = transaction_create();
    transaction_remove_trial(transaction, &trial);
    return handling_save(handling, transaction);
}

bool handle_pause_or_resume(struct handling *handling)
{
    const struct request *request = handling->request;
    if (!check_cages(handling))
        return false;
    const cJSON *cage;
    cJSON_ArrayForEach (cage, request->note.cages)
        if (!is_name(cage->valuestring) || !engine_has_cage(handling->engine, cage->valuestring))
            return refuse(&handling->refusal, "unknown_cage",
                          "this computer does not listen to cage %s; pause a cage on its own host",
                          cage->valuestring);
    double now_s = request->arrived_time_s;
    double until_s = now_s + (request->type == REQUEST_PAUSE ? 60 * request->note.minutes : 0);
    struct transaction *transaction = transaction_create();
    cJSON_ArrayForEach (cage, request->note.cages)
        pauses_set(handling->engine->pauses, cage->valuestring, now_s, until_s, transaction);
    json_add_time(handling->reply, "until", until_s);
    return save(handling, transaction, now_s);
}

bool handle_mark(struct handling *handling)
{
    const struct note_on_cage *note = &handling->request->note;
    if (!check_cages(handling))
        return false;
    const cJSON *cage;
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
