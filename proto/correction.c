#include "proto/correction.h"

#include "core/memory.h"
#include "proto/call_row.h"

#include <stdio.h>

const char *const correction_action_names[N_CORRECTION_ACTIONS] = {
    "add",    "delete", "move",  "split",   "join",   "name",
    "reject", "accept", "check", "uncheck", "relabel"};

void correction_add_call(struct correction *correction, uint64_t call, enum call_outcome outcome)
{
    RESERVE(correction->calls, correction->capacity, correction->n_calls + 1);
    correction->calls[correction->n_calls++] = (struct corrected_call){call, outcome};
}

void json_add_correction(cJSON *json, const struct correction *correction)
{
    json_add_text(json, "cage", correction->cage.name);
    json_add_whole(json, "recording", correction->recording);
    json_add_whole(json, "correction", correction->id);
    json_add_text(json, "action", correction->action);
    cJSON_AddBoolToObject(json, "undone", correction->is_undone);
    json_add_rounded(json, "from_s", correction->span.onset_s, ONSET_DECIMALS);
    json_add_rounded(json, "to_s", correction->span.offset_s, ONSET_DECIMALS);
    json_add_text(json, "name", correction->name[0] ? correction->name : NULL);
    cJSON *lists[N_OUTCOMES];
    lists[CALL_ADDED] = cJSON_AddArrayToObject(json, "added");
    lists[CALL_REMOVED] = cJSON_AddArrayToObject(json, "removed");
    lists[CALL_CHANGED] = cJSON_AddArrayToObject(json, "changed");
    for (size_t i = 0; i < correction->n_calls; i++)
        cJSON_AddItemToArray(lists[correction->calls[i].outcome],
                             cJSON_CreateNumber((double)correction->calls[i].call));
}
