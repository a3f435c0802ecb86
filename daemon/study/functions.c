#include "daemon/study/functions.h"

#include "core/measure/patch.h"
#include "core/numbers.h"
#include "core/stats/mean_distance.h"
#include "core/trigger/trigger.h"
#include "proto/json.h"

#include <stdlib.h>

struct gathered {
    struct scaled_sample sample;
    size_t capacity;
};

static void spread_step(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct gathered *gathered = sqlite3_aggregate_context(context, sizeof *gathered);
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
        return;
    double value = sqlite3_value_double(arguments[0]);
    struct scaled_sample *sample = &gathered->sample;
    RESERVE(sample->values, gathered->capacity, sample->n + 1);
    sample->values[sample->n++] = (float)value;
    double surprise = value - sample->mean; /* Welford's method */
    sample->mean += surprise / (double)sample->n;
    sample->squares += surprise * (value - sample->mean);
}

void sample_give_spread(struct scaled_sample *sample, sqlite3_context *context)
{
    static const struct {
        const char *name;
        double share;
    } quantiles[] = {{"p1", 0.01}, {"p5", 0.05},  {"q1", 0.25}, {"median", 0.5},
                     {"q3", 0.75}, {"p95", 0.95}, {"p99", 0.99}};
    double n = (double)sample->n;
    cJSON *json = cJSON_CreateObject();
    json_add_whole(json, "n", sample->n);
    json_add_rounded(json, "mean", n > 0 ? sample->mean / sample->scale : NAN, 6);
    json_add_rounded(json, "sd", n > 1 ? sqrt(sample->squares / (n - 1)) / sample->scale : NAN, 6);
    vector_sort(sample->values, sample->n);
    for (size_t i = 0; sample->n && i < COUNT_OF(quantiles); i++)
        json_add_rounded(
            json, quantiles[i].name,
            sorted_quantile(sample->values, sample->n, quantiles[i].share) / sample->scale, 4);
    free(sample->values);
    sqlite3_result_text(context, json_finish(json), -1, free);
}

static void spread_finish(sqlite3_context *context)
{
    struct gathered *gathered = sqlite3_aggregate_context(context, sizeof *gathered);
    gathered->sample.scale = 1;
    sample_give_spread(&gathered->sample, context);
}

static void patch_distance(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    float patches[2][PATCH_CELLS];
    struct mean_vector means[2];
    for (size_t i = 0; i < 2; i++) {
        if (sqlite3_value_type(arguments[2 * i]) == SQLITE_NULL)
            return;
        memcpy(patches[i], sqlite3_value_blob(arguments[2 * i]), sizeof patches[i]);
        means[i] =
            (struct mean_vector){patches[i], (size_t)sqlite3_value_int64(arguments[2 * i + 1])};
    }
    sqlite3_result_double(context, rounded(mean_distance(means[0], means[1], PATCH_CELLS), 4));
}

static void usual_octave(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    if (sqlite3_value_type(arguments[0]) != SQLITE_NULL)
        sqlite3_result_double(context, pitch_in_usual_octave(sqlite3_value_double(arguments[0]),
                                                             sqlite3_value_double(arguments[1])));
}

static int compare_numbered(void *user, int left_bytes, const void *left, int right_bytes,
                            const void *right)
{
    (void)user;
    char *a = memory_format("%.*s", left_bytes, (const char *)left);
    char *b = memory_format("%.*s", right_bytes, (const char *)right);
    int order = strverscmp(a, b);
    free(a);
    free(b);
    return order;
}

void functions_add(struct database *database)
{
    sqlite3 *connection = database_connection(database);
    sqlite3_create_collation(connection, "numbered", SQLITE_UTF8, NULL, compare_numbered);
    sqlite3_create_function(connection, "spread", 1, SQLITE_UTF8, NULL, NULL, spread_step,
                            spread_finish);
    sqlite3_create_function(connection, "usual_octave", 2, SQLITE_UTF8, NULL, usual_octave, NULL,
                            NULL);
    sqlite3_create_function(connection, "patch_distance", 4, SQLITE_UTF8, NULL, patch_distance,
                            NULL, NULL);
}
