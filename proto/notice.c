#include "proto/notice.h"

#include "core/memory.h"
#include "proto/timestamp.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A smaller change of the faintest call that can be heard is not worth a remark. */
static const double min_remarked_db = 6;

const char *const notice_kind_names[N_NOTICE_KINDS] = {"silent", "surge", "new_type"};

char *notice_text(const struct notice *notice)
{
    char figures[160];
    if (notice->kind == NOTICE_NEW_TYPE)
        snprintf(figures, sizeof figures,
                 " of about %.*f kHz and %.0f ms, and hardly any like them on %d earlier days",
                 notice->pitch_hz < 1e4, notice->pitch_hz / 1e3, notice->duration_ms,
                 notice->past_days);
    else
        snprintf(figures, sizeof figures,
                 " in %s of listening, where its %d earlier days predict about %.0f",
                 duration_in_words(notice->listened_s).text, notice->past_days, notice->n_usual);
    char remark[128] = "";
    if (fabs(notice->deafer_db) >= min_remarked_db)
        snprintf(remark, sizeof remark,
                 " The noise was %.0f dB %s than before, so check the gain and the microphone too.",
                 fabs(notice->deafer_db), notice->deafer_db > 0 ? "higher" : "lower");
    return memory_format("From %s to %s it was heard to make %.0f call%s%s.%s",
                         timestamp_in_words(notice->since_s).text,
                         timestamp_in_words(notice->time_s).text, notice->n_calls,
                         notice->n_calls == 1 ? "" : "s", figures, remark);
}

void json_add_notice(cJSON *json, const char *cage, const struct notice *notice)
{
    json_add_text(json, "cage", cage);
    json_add_text(json, "kind", notice_kind_names[notice->kind]);
    json_add_time(json, "since", notice->since_s);
    json_add_time(json, "time", notice->time_s);
    json_add_rounded(json, "calls", notice->n_calls, 0);
    json_add_rounded(json, "usual_calls", notice->n_usual, 1);
    json_add_rounded(json, "listened_s", notice->listened_s, 0);
    json_add_whole(json, "past_days", (uint64_t)notice->past_days);
    if (notice->kind == NOTICE_NEW_TYPE) {
        json_add_rounded(json, "pitch_hz", notice->pitch_hz, 0);
        json_add_rounded(json, "duration_ms", notice->duration_ms, 1);
    }
    cJSON *examples = cJSON_AddArrayToObject(json, "examples");
    for (size_t i = 0; i < notice->n_examples; i++)
        cJSON_AddItemToArray(examples, cJSON_CreateNumber((double)notice->examples[i]));
    char *text = notice_text(notice);
    json_add_text(json, "text", text);
    free(text);
}

cJSON *notice_json(const char *cage, const struct notice *notice)
{
    cJSON *json = json_typed("notice");
    json_add_notice(json, cage, notice);
    json_add_time(json, "until", notice->until_s);
    return json;
}

bool notice_overlaps(const struct notice *notice, double from_s, double to_s)
{
    return notice->time_s <= to_s && !(notice->until_s <= from_s);
}
