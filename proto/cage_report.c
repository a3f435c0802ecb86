#include "proto/cage_report.h"

#include "config/settings.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "proto/events.h"
#include "proto/fields.h"
#include "proto/timestamp.h"

#include <stdio.h>
#include <string.h>

const char *const trigger_state_names[N_TRIGGER_STATES + 1] = {
    "on", "off_hours", "learning", "baseline", "type_missing", "output_failed", NULL};

void cage_reports_add(struct cage_reports *reports, const struct cage_report *report)
{
    RESERVE(reports->items, reports->capacity, reports->n + 1);
    reports->items[reports->n++] = *report;
}

static void add_triggers(cJSON *json, const struct cage_status *status)
{
    cJSON *triggers = cJSON_AddArrayToObject(json, "triggers");
    for (size_t i = 0; i < status->n_triggers; i++) {
        const struct trigger_status *trigger = &status->triggers[i];
        cJSON *item = json_append_object(triggers);
        json_add_text(item, "trigger", trigger->name);
        json_add_text(item, "state", trigger_state_names[trigger->state]);
        if (trigger->detail[0])
            json_add_text(item, "detail", trigger->detail);
        json_add_whole(item, "hits", trigger->n_hits);
        json_add_whole(item, "catches", trigger->n_catches);
        json_add_whole(item, "undelivered", trigger->n_undelivered);
    }
}

static cJSON *describe(const struct cage_report *report)
{
    const struct cage_status *status = &report->status;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "cage", report->cage.name);
    if (cage_is_remote(&report->cage))
        json_add_text(json, "host", report->cage.host);
    json_add_health(json, status->health, status->detail.message);
    if (status->health == HEALTH_PAUSED)
        json_add_time(json, "paused_until", report->paused_until_s);
    else if (status->health != HEALTH_OK && report->unwell_since_s > 0)
        json_add_time(json, "unwell_since", report->unwell_since_s);
    json_add_text(json, "source", report->source);
    json_add_text(json, "preset", preset_names[report->preset]);
    json_add_id(json, "rate_hz", status->rate_hz);
    json_add_text(json, "dictionary", report->dictionary[0] ? report->dictionary : NULL);
    json_add_rounded(json, "level_dbfs", status->level_dbfs, 1);
    uint64_t n_counted = size_less(status->n_calls, status->n_taken_back);
    json_add_whole(json, "calls", n_counted);
    json_add_whole(json, "taken_back", status->n_taken_back);
    json_add_whole(json, "gaps", status->n_gaps);
    json_add_time(json, "last_call", status->last_call_time_s);
    json_add_rounded(json, "listened_s", status->listened_s, 1);
    json_add_rounded(json, "calls_per_min", 60 * (double)n_counted / status->listened_s, 1);
    json_add_rounded(json, "coverage", report->coverage, 3);
    json_add_rounded(json, "backlog_ms", 1e3 * status->backlog_s, 0);
    json_add_rounded(json, "latency_ms", 1e3 * status->latency_s, 1);
    json_add_whole(json, "pulses", status->n_pulses);
    json_add_whole(json, "overheard", status->n_overheard);
    cJSON *hears = cJSON_AddArrayToObject(json, "hears");
    for (size_t i = 0; i < status->n_neighbours; i++) {
        cJSON *item = json_append_object(hears);
        json_add_text(item, "cage", status->neighbours[i].cage);
        json_add_rounded(item, "down_db", status->neighbours[i].down_db, 1);
        json_add_whole(item, "calls", status->neighbours[i].n_calls);
    }
    add_triggers(json, status);
    return json;
}

void json_add_cage_reports(cJSON *object, const struct cage_reports *reports)
{
    cJSON *cages = cJSON_AddArrayToObject(object, "cages");
    for (size_t i = 0; i < reports->n; i++)
        cJSON_AddItemToArray(cages, describe(&reports->items[i]));
}

static double number_or_nan(const cJSON *json, const char *key)
{
    return fabs(json_number(json, key)) < JSON_MAX_WHOLE ? json_number(json, key) : NAN;
}

static double time_or_nan(const cJSON *json, const char *key)
{
    double time_s;
    return timestamp_parse(field_text(&(struct fields){0}, json, key, 40), &time_s) ? time_s : NAN;
}

/* An older host sends none of this. Its neighbours get the same prefix as the cage. */
static void read_rack(const cJSON *json, struct cage_id cage, struct cage_status *status)
{
    struct fields fields = {0};
    status->n_pulses = field_whole(&fields, json, "pulses", 0);
    status->n_overheard = field_whole(&fields, json, "overheard", 0);
    status->n_taken_back = field_whole(&(struct fields){0}, json, "taken_back", 0);
    status->n_calls += status->n_taken_back;
    const char *dot = strrchr(cage.name, '.');
    const cJSON *item;
    cJSON_ArrayForEach (item, json_field(json, "hears")) {
        if (status->n_neighbours == MAX_REPORTED_NEIGHBOURS)
            break;
        struct neighbour_status *neighbour = &status->neighbours[status->n_neighbours++];
        snprintf(neighbour->cage, sizeof neighbour->cage, "%.*s%s",
                 dot ? (int)(dot + 1 - cage.name) : 0, cage.name,
                 field_text(&fields, item, "cage", NAME_BYTES));
        neighbour->down_db = number_or_nan(item, "down_db");
        neighbour->n_calls = field_whole(&fields, item, "calls", 0);
    }
}

/* An older host sends none. One that is wrong is left out, since its name goes into metrics. */
static void read_triggers(const cJSON *json, struct cage_status *status)
{
    const cJSON *list = field_list(&(struct fields){0}, json, "triggers", 0, MAX_CAGE_TRIGGERS);
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        struct fields fields = {0};
        struct trigger_status *trigger = &status->triggers[status->n_triggers];
        *trigger = (struct trigger_status){
            .state = (enum trigger_state)field_choice(&fields, item, "state", trigger_state_names),
            .n_hits = field_whole(&fields, item, "hits", 0),
            .n_catches = field_whole(&fields, item, "catches", 0),
            .n_undelivered = field_whole(&fields, item, "undelivered", 0)};
        snprintf(trigger->name, sizeof trigger->name, "%s",
                 field_text(&fields, item, "trigger", sizeof trigger->name));
        snprintf(trigger->detail, sizeof trigger->detail, "%s",
                 field_text(&(struct fields){0}, item, "detail", sizeof trigger->detail));
        status->n_triggers += !fields.bad && is_name(trigger->name);
    }
}

void cage_report_read(const cJSON *json, struct cage_report *report)
{
    struct fields fields = {0};
    struct cage_status *status = &report->status;
    *status = (struct cage_status){
        .rate_hz = (uint32_t)field_number(&fields, json, "rate_hz", 0, 1e7),
        .level_dbfs = number_or_nan(json, "level_dbfs"),
        .listened_s = number_or_nan(json, "listened_s"),
        .backlog_s = number_or_nan(json, "backlog_ms") / 1e3,
        .latency_s = number_or_nan(json, "latency_ms") / 1e3,
        .n_calls = field_whole(&fields, json, "calls", 0),
        .n_gaps = field_whole(&fields, json, "gaps", 0),
    };
    const char *state = field_text(&fields, json, "state", NAME_BYTES);
    while (status->health < HEALTH_UNREACHABLE &&
           strcmp(state, health_words[status->health].name) != 0)
        status->health++;
    status->last_call_time_s = time_or_nan(json, "last_call");
    report->paused_until_s = time_or_nan(json, "paused_until");
    report->unwell_since_s = time_or_nan(json, "unwell_since");
    error_write(&status->detail, "%s", field_text(&fields, json, "detail", sizeof status->detail));
    snprintf(report->source, sizeof report->source, "%s",
             field_text(&fields, json, "source", TEXT_BYTES));
    report->preset = (enum preset)field_choice(&fields, json, "preset", preset_names);
    report->coverage = number_or_nan(json, "coverage");
    read_rack(json, report->cage, status);
    read_triggers(json, status);
}
