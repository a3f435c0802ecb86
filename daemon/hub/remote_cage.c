#include "daemon/hub/remote_cage.h"

#include "daemon/store/calls.h"
#include "daemon/store/packing.h"
#include "daemon/store/trials.h"
#include "proto/provenance.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct cage_config config_of(const struct remote_cage *cage)
{
    struct cage_config config = cage_config_default(cage->name);
    config.preset = (int)cage->preset;
    /* Before a host joins, its bird's dictionary has a name that other hosts' birds may have too.
     */
    char *local = memory_format("%s-%s", preset_names[PRESET_FINCH], strchr(cage->name, '.') + 1);
    bool is_local = cage->preset == PRESET_FINCH && strcmp(cage->dictionary, local) == 0;
    snprintf(config.dictionary, sizeof config.dictionary, "%.65s",
             is_local ? cage->name : cage->dictionary);
    free(local);
    return config;
}

static bool join(struct remote_cage *cage, struct engine *engine, struct error *error)
{
    if (!cage->has_joined) {
        struct cage_config config = config_of(cage);
        cage->has_joined = engine_join(engine, &config, &cage->call_path, error);
    }
    return cage->has_joined;
}

/* The host found the calls, but it is the hub that labels them. */
static char *merge_settings(cJSON *hosts, const struct config *config,
                            const struct cage_config *cage)
{
    char *text = provenance_json(config, cage, false);
    cJSON *hubs = cJSON_Parse(text);
    const cJSON *item;
    cJSON_ArrayForEach (item, hubs)
        if (strncmp(item->string, "dictionary.", strlen("dictionary.")) == 0) {
            cJSON_DeleteItemFromObjectCaseSensitive(hosts, item->string);
            json_add_text(hosts, item->string, item->valuestring);
        }
    cJSON_DeleteItemFromObjectCaseSensitive(hosts, "cage.import");
    cJSON_Delete(hubs);
    free(text);
    return cJSON_PrintUnformatted(hosts);
}

static struct transaction *take_recording(struct remote_cage *cage, struct engine *engine,
                                          const struct relayed *relayed, struct error *error)
{
    cage->has_joined &=
        cage->preset == relayed->preset && strcmp(cage->dictionary, relayed->dictionary) == 0;
    cage->preset = relayed->preset;
    snprintf(cage->dictionary, sizeof cage->dictionary, "%s", relayed->dictionary);
    if (!join(cage, engine, error))
        return NULL;
    cage->origin = relayed->recording;
    cage->recording = store_new_recording(engine->store);
    struct cage_config config = config_of(cage);
    config.channel = relayed->channel;
    struct live_dictionary *live = cage->call_path.live;
    char *settings = merge_settings(relayed->details, engine->config, &config);
    struct transaction *transaction = transaction_of_recording(
        &(struct recording){.id = cage->recording,
                            .cage = &config,
                            .source = relayed->text,
                            .rate_hz = relayed->rate_hz,
                            .dictionary = live ? live_dictionary_identity(live)->id : NULL,
                            .start_time_s = relayed->from_time_s,
                            .settings = settings,
                            .metadata = NULL,
                            .squeakd = relayed->squeakd,
                            .origin = cage->origin});
    free(settings);
    return transaction;
}

static struct transaction *take_call(struct remote_cage *cage, struct engine *engine,
                                     struct relayed *relayed, struct error *error)
{
    if (!join(cage, engine, error))
        return NULL;
    struct call *call = &relayed->call;
    struct heard_call heard = {.cage = cage->name,
                               .id = store_new_call(engine->store),
                               .recording = cage->recording,
                               .onset_s = relayed->from_s,
                               .offset_s = relayed->to_s,
                               .time_s = relayed->from_time_s,
                               .call = call};
    if (cage->call_path.live)
        heard.labelling = live_dictionary_label(cage->call_path.live, &call->patch);
    if (cage->call_path.map_queue)
        call->slices = patch_to_slices(&call->patch, &call->n_slices);
    call_path_share(&cage->call_path, &heard);
    free(call->slices);
    return transaction_of_call(&heard);
}

static struct transaction *take_other(const struct remote_cage *cage, const struct relayed *relayed)
{
    if (relayed->type == RELAYED_GAP)
        return transaction_of_gap(&(struct gap){.cage = cage->name,
                                                .reason = relayed->text,
                                                .from_s = relayed->from_time_s,
                                                .to_s = relayed->to_time_s});
    struct transaction *transaction = transaction_create(NULL);
    if (relayed->type == RELAYED_LISTENING)
        transaction_add_listening(transaction,
                                  &(struct listening){.recording = cage->recording,
                                                      .from_s = relayed->from_s,
                                                      .to_s = relayed->to_s,
                                                      .from_time_s = relayed->from_time_s,
                                                      .to_time_s = relayed->to_time_s});
    else if (relayed->type == RELAYED_TRIAL)
        transaction_add_trial(transaction, cage->name, relayed->text, relayed->from_time_s,
                              relayed->to_time_s, relayed->details);
    else
        transaction_add_mark(transaction, cage->name, relayed->from_time_s, relayed->text);
    return transaction;
}

static bool check(const struct remote_cage *cage, struct relayed *relayed, struct error *error)
{
    bool is_call = relayed->type == RELAYED_CALL;
    if ((is_call || relayed->type == RELAYED_LISTENING) && relayed->recording != cage->origin)
        return error_set(error, "it is not of the cage's latest recording");
    return !is_call ||
           unpack_exactly(relayed->packed_patch, relayed->packed_bytes, relayed->call.patch.cells,
                          PATCH_CELLS) ||
           error_set(error, "its patch is damaged");
}

enum outcome remote_cage_take(struct remote_cage *cage, struct engine *engine,
                              struct relayed *relayed, struct transaction **transaction,
                              struct error *error)
{
    if (!check(cage, relayed, error))
        return OUTCOME_WRONG;
    *transaction = relayed->type == RELAYED_RECORDING ? take_recording(cage, engine, relayed, error)
                   : relayed->type == RELAYED_CALL    ? take_call(cage, engine, relayed, error)
                                                      : take_other(cage, relayed);
    return *transaction ? OUTCOME_TAKEN : OUTCOME_LATER;
}
