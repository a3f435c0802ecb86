#include "daemon/hub/remote_cage.h"

#include "daemon/store/decisions.h"
#include "daemon/store/packing.h"
#include "daemon/store/recordings.h"
#include "daemon/store/trials.h"
#include "proto/provenance.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct cage_config config_of(const struct remote_cage *cage)
{
    return cage_config_of_remote(cage->id.name, cage->id.host, cage->name_on_host, cage->preset,
                                 cage->dictionary_name);
}

static bool open_path(struct remote_cage *cage, struct engine *engine, struct error *error)
{
    if (cage->has_path)
        return true;
    struct cage_config config = config_of(cage);
    struct database *database = store_read(engine->store, error);
    bool is_open = database && call_path_open(&cage->path, engine, &config, NULL, database, error);
    cage->has_path = database && database_finish(database, error) && is_open;
    return cage->has_path;
}

static bool add_recording(struct remote_cage *cage, struct engine *engine,
                          struct recording recording, struct transaction *transaction,
                          struct error *error)
{
    cage->has_path &= cage->preset == recording.preset &&
                      strcmp(cage->dictionary_name, recording.dictionary) == 0;
    cage->preset = recording.preset;
    snprintf(cage->dictionary_name, sizeof cage->dictionary_name, "%s", recording.dictionary);
    if (!open_path(cage, engine, error))
        return false;
    struct cage_config config = config_of(cage);
    char *settings = provenance_json_on_hub(recording.settings, engine->config, &config);
    recording.settings = settings;
    recording.origin = cage->recording_on_host = recording.id;
    cage->recording = call_path_add_recording(&cage->path, recording, transaction);
    free(settings);
    return true;
}

/* The hub makes its own events of it, as the host did. */
static void add_decision(struct remote_cage *cage, struct engine *engine, struct relayed *row,
                         struct transaction *transaction)
{
    struct decision *decision = &row->decision;
    decision->cage = cage->id;
    decision->recording = cage->recording;
    struct call_number *number = call_numbers_find(&cage->numbers, cage->recording, decision->call);
    if (!number)
        number = call_numbers_add(&cage->numbers, engine->store, cage->recording, decision->call);
    transaction_add_call_number(transaction, cage->id.name, number);
    decision->call = number->call;
    if (row->type == RELAYED_RETRACTED_DECISION) {
        transaction_retract_decision(transaction, decision);
        return;
    }
    if (row->rule_settings)
        transaction_add_rule(transaction, decision->rule, decision->trigger, row->rule_settings);
    transaction_add_decision(transaction, decision);
}

/* Under the hub's name for the cage, and its id for the recording. */
static void add_plain_row(const struct remote_cage *cage, struct relayed *row,
                          struct transaction *transaction)
{
    switch (row->type) {
    case RELAYED_GAP:
        row->gap.cage = cage->id;
        transaction_add_gap(transaction, &row->gap);
        break;
    case RELAYED_LISTENING:
        row->listening.recording = cage->recording;
        transaction_add_listening(transaction, &row->listening);
        break;
    case RELAYED_SENSITIVITY:
        row->sensitivity.recording = cage->recording;
        transaction_add_sensitivity(transaction, &row->sensitivity);
        break;
    case RELAYED_TRIAL:
        row->trial.cage = cage->id.name;
        transaction_add_trial(transaction, &row->trial);
        break;
    case RELAYED_REMOVED_TRIAL:
        row->trial.cage = cage->id.name;
        transaction_remove_trial(transaction, &row->trial);
        break;
    case RELAYED_REMOVED_MARK:
        row->mark.cage = cage->id.name;
        transaction_remove_mark(transaction, &row->mark);
        break;
    default:
        assert(row->type == RELAYED_MARK);
        row->mark.cage = cage->id.name;
        transaction_add_mark(transaction, &row->mark);
    }
}

static enum outcome send_call(struct remote_cage *cage, const struct call_row *row,
                              const struct patch *patch, struct transaction *transaction,
                              struct error *error)
{
    /* A faulty host that uses a number twice must not make the hub do so. */
    struct call_number *number = call_numbers_find(&cage->numbers, cage->recording, row->id);
    if (!number || number->has_come)
        number =
            call_numbers_add(&cage->numbers, cage->path.engine->store, cage->recording, row->id);
    number->has_come = true;
    transaction_add_call_number(transaction, cage->id.name, number);
    struct found_call call = {.row = *row, .patch = patch, .transaction = transaction};
    call.row.id = number->call;
    call.row.recording = cage->recording;
    /* A call that was cut short keeps its host's label, unless that is of another dictionary, as
     * from before the host joined. */
    if (strcmp(row->labelling.dictionary, call_path_dictionary_id(&cage->path)) != 0)
        call.row.labelling = (struct labelling){0};
    call_path_send(&cage->path, &call);
    number->has_come = call.is_kept;
    if (call.is_kept)
        return OUTCOME_SAVED;
    error_write(error, "the hub's disk is too far behind");
    return OUTCOME_LATER;
}

static bool check_recording(const struct remote_cage *cage, uint64_t recording_on_host,
                            struct error *error)
{
    return recording_on_host == cage->recording_on_host ||
           error_set(error, "it is not of the cage's latest recording");
}

static bool unpack_patch(const struct relayed *relayed, struct patch *patch, struct error *error)
{
    patch->duration_ms = (float)relayed->call.measures.values[MEASURE_DURATION_MS];
    /* A host of another grid is not admitted. Grid 0 keeps a patch out of dictionaries and maps. */
    patch->grid_version = relayed->call.measures.cut_short ? 0 : GRID_VERSION;
    patch->texture = relayed->texture;
    return unpack_exactly(relayed->packed_patch, relayed->packed_bytes, patch->cells,
                          PATCH_CELLS) ||
           error_set(error, "its patch is damaged");
}

static enum outcome drop(struct transaction *transaction, enum outcome outcome)
{
    transaction_destroy(transaction);
    return outcome;
}

enum outcome remote_cage_take(struct remote_cage *cage, struct engine *engine,
                              struct relayed *relayed, struct transaction *transaction,
                              struct error *error)
{
    if (relayed->type == RELAYED_CALL) {
        struct patch patch;
        if (!check_recording(cage, relayed->call.recording, error) ||
            !unpack_patch(relayed, &patch, error))
            return drop(transaction, OUTCOME_WRONG);
        return open_path(cage, engine, error)
                   ? send_call(cage, &relayed->call, &patch, transaction, error)
                   : drop(transaction, OUTCOME_LATER);
    }
    if (relayed->type == RELAYED_INTERFERENCE) {
        if (!check_recording(cage, relayed->false_call.recording, error))
            return drop(transaction, OUTCOME_WRONG);
        if (!open_path(cage, engine, error))
            return drop(transaction, OUTCOME_LATER);
        call_path_mark_interference(&cage->path, cage->recording, relayed->false_call.onset_s,
                                    transaction);
        return OUTCOME_SAVED;
    }
    bool is_decision =
        relayed->type == RELAYED_DECISION || relayed->type == RELAYED_RETRACTED_DECISION;
    if ((is_decision && !check_recording(cage, relayed->decision.recording, error)) ||
        (relayed->type == RELAYED_LISTENING &&
         !check_recording(cage, relayed->listening.recording, error)) ||
        (relayed->type == RELAYED_SENSITIVITY &&
         !check_recording(cage, relayed->sensitivity.recording, error)))
        return drop(transaction, OUTCOME_WRONG);
    if (is_decision)
        add_decision(cage, engine, relayed, transaction);
    else if (relayed->type != RELAYED_RECORDING)
        add_plain_row(cage, relayed, transaction);
    else if (!add_recording(cage, engine, relayed->recording, transaction, error))
        return drop(transaction, OUTCOME_LATER);
    store_save(engine->store, transaction);
    return OUTCOME_SAVED;
}
