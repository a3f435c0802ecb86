/* A notice as JSON and in words. */
#pragma once
#include "core/stats/notices.h"
#include "proto/json.h"

extern const char *const notice_kind_names[N_NOTICE_KINDS];

/* Says what was heard, in a sentence or two and in local time. The caller frees the text. */
char *notice_text(const struct notice *notice);

/* Adds the fields of its event. */
void json_add_notice(cJSON *json, const char *cage, const struct notice *notice);

/* Returns its event without a seq, and with the time until which it stood. */
cJSON *notice_json(const char *cage, const struct notice *notice);

/* Whether it stood at any moment between these times. */
bool notice_overlaps(const struct notice *notice, double from_s, double to_s);
