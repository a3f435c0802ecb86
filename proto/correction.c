#include "proto/correction.h"

#include "core/memory.h"
#include "proto/call_row.h"

#include <stdio.h>
#include <stdlib.h>

const char *const correction_action_names[N_CORRECTION_ACTIONS] = {
    "add",    "delete", "move",  "split",   "join",      "name",
    "reject", "accept", "check", "uncheck", "carry_over"};
const char *const effect_names[N_EFFECTS] = {"added", "removed", "named", "rejected", "accepted"};

void correction_add_call(struct correction *correction, uint64_t call, enum effect effect,
                         const char *name)
{
    RESERVE(correction->calls, correction->capacity, correction->n_calls + 1);
    struct corrected_call *added = &correction->calls[correction->n_calls++];
    *added = (struct corrected_call){.call = call, .effect = effect};
    snprintf(added->name, sizeof added->name, "%s", name ? name : "");
}

void correction_free(struct correction *correction)
{
    free(correction->calls);
}

void json_add_correction(cJSON *json, const struct correction *correction)
{
    json_add_text(json, "cage", correction->cage.name);
    json_add_whole(json, "recording", correction->recording);
    json_add_whole(json, "correction", correction->id);
    json_add_text(json, "action", correction_action_names[correction->action]);
    cJSON_AddBoolToObject(json, "undone", correction->is_undone);
    json_add_rounded(json, "from_s", correction->span.onset_s, ONSET_DECIMALS);
    json_add_rounded(json, "to_s", correction->span.offset_s, ONSET_DECIMALS);
    json_add_text(json, "name", correction->name[0] ? correction->name : NULL);
    cJSON *added = cJSON_AddArrayToObject(json, "added");
    cJSON *removed = cJSON_AddArrayToObject(json, "removed");
    cJSON *changed = cJSON_AddArrayToObject(json, "changed");
    /* The effects on one call follow each other, and the first tells most. */
    for (size_t i = 0; i < correction->n_calls; i++) {
        const struct corrected_call *call = &correction->calls[i];
        bool is_there = (call->effect == EFFECT_ADDED) != correction->is_undone;
        cJSON *list = call->effect > EFFECT_REMOVED ? changed : is_there ? added : removed;
        if (!i || call->call != call[-1].call)
            cJSON_AddItemToArray(list, cJSON_CreateNumber((double)call->call));
    }
}
