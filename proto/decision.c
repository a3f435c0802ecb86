#include "proto/decision.h"

#include "proto/call_row.h"

const char *const trigger_outcome_names[N_TRIGGER_OUTCOMES] = {"hit",        "catch", "escape",
                                                               "refractory", "off",   "baseline"};
const char *const delivery_names[N_DELIVERIES] = {NULL,        "pending",  "delivered", "failed",
                                                  "too_often", "too_late", "pretended"};

void json_add_decision(cJSON *object, const struct decision *decision)
{
    json_add_text(object, "trigger", decision->trigger);
    json_add_text(object, "cage", decision->cage.name);
    json_add_whole(object, "call", decision->call);
    json_add_whole(object, "recording", decision->recording);
    json_add_rounded(object, "onset_s", decision->onset_s, ONSET_DECIMALS);
    json_add_rounded(object, "fired_s", decision->fired_s, ONSET_DECIMALS);
    json_add_time(object, "time", decision->time_s);
    cJSON_AddBoolToObject(object, "catch", decision->outcome == TRIGGER_CATCH);
    json_add_rounded(object, "pitch_hz", decision->pitch_hz, 1);
    json_add_rounded(object, "level_dbfs", decision->level_dbfs, 1);
    json_add_rounded(object, "min_hz", decision->min_hz, 1);
    json_add_rounded(object, "max_hz", decision->max_hz, 1);
    json_add_id(object, "label", (uint64_t)decision->label);
    json_add_text(object, "name", decision->name[0] ? decision->name : NULL);
    json_add_rounded(object, "confidence", decision->confidence, SIMILARITY_DECIMALS);
    json_add_text(object, "output", decision->output[0] ? decision->output : NULL);
    json_add_text(object, "delivery", delivery_names[decision->delivery]);
    json_add_rounded(object, "delay_ms", decision->delay_ms, 2);
    cJSON_AddBoolToObject(object, "retracted", decision->is_retracted);
}

void json_add_decision_row(cJSON *object, const struct decision *decision)
{
    json_add_decision(object, decision);
    json_add_text(object, "outcome", trigger_outcome_names[decision->outcome]);
}
