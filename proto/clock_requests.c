/* Reads the requests about other instruments' clocks, and the marks that those have timed. */
#include "config/settings.h"
#include "core/memory.h"
#include "proto/request_fields.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static double number_at(const cJSON *row, int index)
{
    double number = cJSON_GetNumberValue(cJSON_GetArrayItem(row, index));
    return fabs(number) < 1e11 ? number : NAN;
}

static bool is_span(const cJSON *row)
{
    return cJSON_GetArraySize(row) == 4 && number_at(row, 0) < number_at(row, 1) &&
           !isnan(number_at(row, 2)) && number_at(row, 3) > 0;
}

static bool is_mark(const cJSON *row)
{
    const char *text = cJSON_GetStringValue(cJSON_GetArrayItem(row, 1));
    return cJSON_GetArraySize(row) == 2 && number_at(row, 0) >= 0 && text && text[0] &&
           strlen(text) < NOTE_BYTES && !strpbrk(text, "\r\n");
}

static bool read_part(const cJSON *json, struct request *request, struct refusal *refusal)
{
    uint64_t *n_parts = &request->clock_change.n_expected;
    return read_whole(json, "part", 1, JSON_MAX_WHOLE, &request->part, refusal) &&
           read_whole(json, "parts", 1, JSON_MAX_WHOLE, n_parts, refusal) &&
           ((!request->part == !*n_parts && request->part <= *n_parts) ||
            refuse(refusal, "bad_field", "give both part and parts, with part from 1 to parts"));
}

/* Takes over the rows' text. */
static void add_part(struct clock_change *change, const struct clock_rows *rows)
{
    RESERVE(change->parts, change->capacity, change->n + 1);
    change->parts[change->n++] = *rows;
    change->bytes += sizeof *rows + strlen(rows->json);
}

bool read_clock_rows(const cJSON *json, struct request *request, struct refusal *refusal)
{
    struct clock_rows *rows = &(struct clock_rows){.are_marks = request->type == REQUEST_ADD_MARKS};
    if (!read_part(json, request, refusal) ||
        !read_whole(json, "recording", 1, JSON_MAX_WHOLE, &rows->recording, refusal) ||
        !read_text(json, "clock", rows->clock, sizeof rows->clock, refusal))
        return false;
    if (!rows->recording || !is_name(rows->clock))
        return refuse(refusal, "bad_field",
                      "give a recording, and a clock whose name has " NAME_RULE);
    bool has_spans = !rows->are_marks;
    const cJSON *list = json_field(json, has_spans ? "spans" : "marks");
    bool valid = cJSON_IsArray(list) && list->child;
    const cJSON *row;
    cJSON_ArrayForEach (row, list)
        valid = valid && cJSON_IsArray(row) && (has_spans ? is_span : is_mark)(row);
    if (!valid)
        return refuse(refusal, "bad_field", "%s",
                      has_spans ? "spans must be a list of [from_s, to_s, clock_s, rate]"
                                : "marks must be a list of [at_s, text]");
    rows->json = cJSON_PrintUnformatted(list);
    add_part(&request->clock_change, rows);
    return true;
}

static bool can_follow(const struct clock_change *held, const struct request *request,
                       struct refusal *refusal)
{
    if (request->part != held->n + 1 ||
        (held->n && request->clock_change.n_expected != held->n_expected))
        return refuse(refusal, "bad_field",
                      "part %" PRIu64 " of %" PRIu64 " does not follow on this connection; "
                      "nothing is saved, so begin again at part 1",
                      request->part, request->clock_change.n_expected);
    return held->bytes + request->clock_change.bytes <= MAX_CLOCK_CHANGE_BYTES ||
           refuse(refusal, "bad_field",
                  "the clocks and marks come to over %d MB, and nothing is saved; "
                  "take fewer recordings at a time",
                  MAX_CLOCK_CHANGE_BYTES >> 20);
}

enum part_outcome request_join_parts(struct clock_change *held, struct request *request,
                                     struct refusal *refusal)
{
    if (!request->part)
        return REQUEST_IS_WHOLE;
    if (request->part == 1)
        clock_change_free(held);
    if (!can_follow(held, request, refusal)) {
        clock_change_free(held);
        return PART_IS_REFUSED;
    }
    struct clock_change *own = &request->clock_change;
    held->n_expected = own->n_expected;
    add_part(held, own->parts);
    own->n = 0;
    if (held->n < held->n_expected)
        return PART_IS_HELD;
    clock_change_free(own);
    *own = *held;
    *held = (struct clock_change){0};
    return REQUEST_IS_WHOLE;
}

void clock_change_free(struct clock_change *change)
{
    for (size_t i = 0; i < change->n; i++)
        free(change->parts[i].json);
    free(change->parts);
    *change = (struct clock_change){0};
}
