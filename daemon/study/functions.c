#include "daemon/study/functions.h"

#include "config/presets.h"
#include "core/numbers.h"
#include "core/signal/patch.h"
#include "daemon/store/packing.h"
#include "proto/json.h"

#include <stdio.h>
#include <stdlib.h>

struct gathered {
    float *values;
    size_t n, capacity;
    double mean, squares; /* by Welford's method */
};

static void spread_step(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct gathered *gathered = sqlite3_aggregate_context(context, sizeof *gathered);
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
        return;
    double value = sqlite3_value_double(arguments[0]);
    RESERVE(gathered->values, gathered->capacity, gathered->n + 1);
    gathered->values[gathered->n++] = (float)value;
    double surprise = value - gathered->mean;
    gathered->mean += surprise / (double)gathered->n;
    gathered->squares += surprise * (value - gathered->mean);
}

static void spread_finish(sqlite3_context *context)
{
    static const struct {
        const char *name;
        double share;
    } quantiles[] = {{"p1", 0.01}, {"q1", 0.25}, {"median", 0.5}, {"q3", 0.75}, {"p99", 0.99}};
    struct gathered *gathered = sqlite3_aggregate_context(context, sizeof *gathered);
    double n = (double)gathered->n;
    cJSON *json = cJSON_CreateObject();
    json_add_whole(json, "n", gathered->n);
    json_add_rounded(json, "mean", n > 0 ? gathered->mean : NAN, 6);
    json_add_rounded(json, "sd", n > 1 ? sqrt(gathered->squares / (n - 1)) : NAN, 6);
    if (gathered->n)
        vector_sort(gathered->values, gathered->n);
    for (size_t i = 0; gathered->n && i < COUNT_OF(quantiles); i++)
        json_add_rounded(json, quantiles[i].name,
                         sorted_quantile(gathered->values, gathered->n, quantiles[i].share), 4);
    free(gathered->values);
    sqlite3_result_text(context, json_finish(json), -1, free);
}

enum {
    N_BINS = 30,
};

static void shares_step(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    double *counts = sqlite3_aggregate_context(context, (N_BINS + 1) * sizeof *counts);
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
        return;
    counts[(size_t)fmax(0, fmin(N_BINS - 1, sqlite3_value_double(arguments[0])))]++;
    counts[N_BINS]++;
}

static void shares_finish(sqlite3_context *context)
{
    const double *counts = sqlite3_aggregate_context(context, (N_BINS + 1) * sizeof *counts);
    cJSON *json = cJSON_CreateArray();
    for (size_t bin = 0; counts[N_BINS] > 0 && bin < N_BINS; bin++)
        cJSON_AddItemToArray(json, cJSON_CreateNumber(counts[bin] / counts[N_BINS]));
    sqlite3_result_text(context, json_finish(json), -1, free);
}

struct patch_sum {
    double cells[PATCH_CELLS];
    double weight;
    int preset;
};

/* With three arguments it sums power, by duration; with one, the cells as they are. */
static void patch_step(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    static double powers[UINT8_MAX + 1];
    for (int level = powers[0] > 0 ? UINT8_MAX + 1 : 0; level <= UINT8_MAX; level++)
        powers[level] = db_to_power(level * (double)PATCH_STEP_DB);
    struct patch_sum *sum = sqlite3_aggregate_context(context, sizeof *sum);
    uint8_t cells[PATCH_CELLS];
    if (!unpack_exactly(sqlite3_value_blob(arguments[0]), (size_t)sqlite3_value_bytes(arguments[0]),
                        cells, sizeof cells)) {
        sqlite3_result_error(context, "a call's patch is damaged", -1);
        return;
    }
    double weight = count > 1 ? sqlite3_value_double(arguments[1]) : 1;
    for (size_t i = 0; i < PATCH_CELLS; i++)
        sum->cells[i] += count > 1 ? weight * powers[cells[i]] : cells[i];
    sum->weight += weight;
    for (int preset = 0; count > 1 && preset < N_PRESETS; preset++)
        if (strcmp(preset_names[preset], (const char *)sqlite3_value_text(arguments[2])) == 0)
            sum->preset = preset;
}

static void spectrum_finish(sqlite3_context *context)
{
    const struct patch_sum *sum = sqlite3_aggregate_context(context, sizeof *sum);
    const struct detector_config *detector = &preset_detectors[sum->preset];
    cJSON *json = cJSON_CreateObject();
    for (size_t row = 0; row < GRID_ROWS; row++) {
        double power = 0;
        for (size_t column = 0; column < PATCH_COLUMNS; column++)
            power += sum->cells[column * GRID_ROWS + row] / (PATCH_COLUMNS * sum->weight);
        char hz[16];
        snprintf(hz, sizeof hz, "%.0f",
                 detector->grid_low_hz + ((double)row + 0.5) *
                                             (detector->grid_high_hz - detector->grid_low_hz) /
                                             GRID_ROWS);
        json_add_rounded(json, hz, power_to_db(power), 2);
    }
    sqlite3_result_text(context, json_finish(json), -1, free);
}

static void mean_patch_finish(sqlite3_context *context)
{
    const struct patch_sum *sum = sqlite3_aggregate_context(context, sizeof *sum);
    float *unit = NEW_ARRAY(float, PATCH_CELLS);
    for (size_t i = 0; i < PATCH_CELLS; i++)
        unit[i] = (float)sum->cells[i];
    vector_normalise(unit, PATCH_CELLS);
    sqlite3_result_blob(context, unit, PATCH_CELLS * sizeof *unit, free);
}

static void patch_distance(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    float patches[2][PATCH_CELLS] = {0};
    for (int i = 0; i < count; i++)
        memcpy(patches[i], sqlite3_value_blob(arguments[i]), sizeof patches[i]);
    sqlite3_result_double(
        context, fabs(round(1e4 * (1 - vector_dot(patches[0], patches[1], PATCH_CELLS)))) / 1e4);
}

/* So that "5 mg" comes before "10 mg". */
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
    sqlite3_create_function(connection, "shares", 1, SQLITE_UTF8, NULL, NULL, shares_step,
                            shares_finish);
    sqlite3_create_function(connection, "spectrum", 3, SQLITE_UTF8, NULL, NULL, patch_step,
                            spectrum_finish);
    sqlite3_create_function(connection, "mean_patch", 1, SQLITE_UTF8, NULL, NULL, patch_step,
                            mean_patch_finish);
    sqlite3_create_function(connection, "patch_distance", 2, SQLITE_UTF8, NULL, patch_distance,
                            NULL, NULL);
}
