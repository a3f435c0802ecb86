/* The request for the last days of every cage: its calls by hour, its usual rate, its notices, and
 * the trials and marks. All of it comes from the store, and so outlasts a restart. */
#include "daemon/api/handling.h"
#include "daemon/engine/cage_history.h"
#include "daemon/store/recordings.h"
#include "daemon/store/trials.h"
#include "proto/notice.h"
#include "proto/replies.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_MARKS = 5000,
};

struct rack_span {
    double from_s; /* It is the start of an hour in the client's time zone. */
    double to_s;
    size_t n_hours;
};

static void add_tally(cJSON *json, struct tally tally)
{
    json_add_rounded(json, "calls", tally.n_calls, 0);
    json_add_rounded(json, "listened_s", tally.listened_s, 1);
}

static void add_hours(cJSON *json, const struct quarters *quarters, struct rack_span span)
{
    float *values = NEW_ARRAY(float, 2 * span.n_hours);
    for (size_t hour = 0; hour < span.n_hours; hour++) {
        double from_s = span.from_s + (double)hour * HOUR_S;
        struct tally tally = quarters_sum(quarters, from_s, from_s + HOUR_S);
        values[2 * hour] = (float)tally.n_calls;
        values[2 * hour + 1] = (float)tally.listened_s;
    }
    json_add_floats(json, "calls", values, span.n_hours, 1, 2, 0);
    json_add_floats(json, "listened_s", values + 1, span.n_hours, 1, 2, 1);
    free(values);
}

static void add_cage(struct handling *handling, const struct heard_cage *heard,
                     struct rack_span span, cJSON *json, cJSON *notices)
{
    struct store *store = handling->engine->store;
    struct cage_in_store cage = {handling->database, store_folder(store), heard};
    struct cage_review review =
        cage_review(&cage, span.from_s, span.to_s, 24, store_is_read_only(store));
    json_add_text(json, "cage", heard->cage.name);
    json_add_time(json, "heard_until", heard->until_s);
    json_add_time(json, "last_call", review.last_call_s);
    add_hours(cJSON_AddObjectToObject(json, "hours"), &review.quarters, span);
    add_tally(cJSON_AddObjectToObject(json, "last_hour"),
              stored_tally(cage.database, heard->cage.name, span.to_s - HOUR_S, span.to_s));
    json_add_whole(json, "past_days", (uint64_t)review.comparison.past_days);
    if (review.comparison.listened_s > 0) {
        cJSON *day = cJSON_AddObjectToObject(json, "against_usual");
        add_tally(day, (struct tally){review.comparison.n_calls, review.comparison.listened_s});
        json_add_rounded(day, "usual_calls", review.comparison.n_usual, 1);
    }
    for (size_t i = 0; i < review.notices.n; i++)
        if (notice_overlaps(&review.notices.items[i], span.from_s, span.to_s))
            cJSON_AddItemToArray(notices, notice_json(heard->cage.name, &review.notices.items[i]));
    cage_review_free(&review);
}

static struct rack_span span_of(const struct rack_query *query, double present_s)
{
    struct rack_span span = {.to_s = isnan(query->to_s) ? present_s : query->to_s,
                             .n_hours = (size_t)(24 * query->days)};
    double offset_s = round(query->utc_offset_min * 60 / QUARTER_S) * QUARTER_S;
    span.from_s =
        (ceil((span.to_s + offset_s) / HOUR_S) - (double)span.n_hours) * HOUR_S - offset_s;
    return span;
}

bool handle_rack(struct handling *handling)
{
    const struct config *config = handling->engine->config;
    struct database *database = handling->database;
    cJSON *reply = handling->reply;
    double now_s = clock_wall_s(handling->engine->clock);
    struct heard_cages cages = stored_heard_cages(database, now_s);
    bool is_live = stored_is_live(database) || !cages.n;
    struct rack_span span = span_of(&handling->request->rack, is_live ? now_s : cages.until_s);
    json_add_time(reply, "from", span.from_s);
    json_add_time(reply, "to", span.to_s);
    double first_s = span.to_s;
    for (size_t i = 0; i < cages.n; i++)
        first_s = fmin(first_s, cages.items[i].from_s);
    json_add_time(reply, "first", first_s);
    struct lights lights;
    if (lights_parse(config->lights, "", &lights, &(struct error){0}))
        cJSON_AddItemToObject(reply, "lights_min",
                              cJSON_CreateIntArray((int[]){lights.on_min, lights.off_min}, 2));

    const char *name = handling->request->rack.cage;
    cJSON *rack = cJSON_AddArrayToObject(reply, "rack");
    cJSON *notices = cJSON_AddArrayToObject(reply, "notices");
    for (size_t i = 0; i < cages.n; i++)
        if (!name[0] || strcmp(name, cages.items[i].cage.name) == 0)
            add_cage(handling, &cages.items[i], span, json_append_object(rack), notices);
    free(cages.items);
    stored_trials(database, name, span.from_s, span.to_s, reply_append_trial,
                  cJSON_AddArrayToObject(reply, "trials"));
    stored_marks(database, name, span.from_s, span.to_s, MAX_MARKS, reply_append_mark,
                 cJSON_AddArrayToObject(reply, "marks"));
    return true;
}
