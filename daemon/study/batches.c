#include "daemon/study/batches.h"

#include "core/numbers.h"
#include "proto/call_row.h"

#include <stdlib.h>

enum {
    N_BINS = 30,
};

static double scale_of(size_t column)
{
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    return scales[column == SIMILARITY_COLUMN ? SIMILARITY_DECIMALS
                                              : measure_formats[column].decimals];
}

size_t batches_begin(struct batches *batches)
{
    RESERVE(batches->items, batches->capacity, batches->n + 1);
    batches->items[batches->n] = (struct batch){.first_serial = batches->n_calls};
    return batches->n++;
}

size_t batches_add_call(struct batches *batches, size_t batch, bool follows,
                        const double values[N_BATCH_COLUMNS])
{
    struct batch *own = &batches->items[batch];
    RESERVE(own->values, own->capacity, (own->n_calls + 1) * N_BATCH_COLUMNS);
    for (size_t column = 0; column < N_BATCH_COLUMNS; column++)
        own->values[own->n_calls * N_BATCH_COLUMNS + column] =
            (float)(values[column] * scale_of(column));
    RESERVE(batches->calls, batches->calls_capacity, batches->n_calls + 1);
    batches->calls[batches->n_calls] =
        (struct batched_call){(uint32_t)batch, (uint32_t)own->n_calls++, follows};
    own->last_serial = batches->n_calls++;
    return own->last_serial;
}

void batches_close(struct batches *batches)
{
    for (; batches->n_closed < batches->n; batches->n_closed++) {
        struct batch *own = &batches->items[batches->n_closed];
        float *columns = NEW_ARRAY(float, own->n_calls *N_BATCH_COLUMNS);
        for (size_t call = 0; call < own->n_calls; call++)
            for (size_t column = 0; column < N_BATCH_COLUMNS; column++)
                columns[column * own->n_calls + call] =
                    own->values[call * N_BATCH_COLUMNS + column];
        free(own->values);
        own->values = columns;
    }
}

void batches_free(struct batches *batches)
{
    for (size_t i = 0; i < batches->n; i++)
        free(batches->items[i].values);
    free(batches->items);
    free(batches->calls);
}

struct call_list batches_list_calls(const struct batches *batches, const char *list)
{
    bool *is_listed = NEW_ARRAY(bool, batches->n);
    size_t first_serial = SIZE_MAX;
    size_t end_serial = 0;
    size_t n_calls = 0;
    for (char *rest = (char *)list; *rest; rest += *rest == ',') {
        size_t batch = strtoul(rest, &rest, 10);
        is_listed[batch] = true;
        first_serial = size_min(first_serial, batches->items[batch].first_serial);
        end_serial = size_max(end_serial, batches->items[batch].last_serial + 1);
        n_calls += batches->items[batch].n_calls;
    }
    struct call_list calls = {NEW_ARRAY(uint32_t, n_calls), 0};
    for (size_t serial = first_serial; serial < end_serial; serial++)
        if (is_listed[batches->calls[serial].batch])
            calls.serials[calls.n++] = (uint32_t)serial;
    free(is_listed);
    return calls;
}

struct scaled_sample batches_sample(const struct batches *batches, struct call_list calls,
                                    size_t column)
{
    struct scaled_sample sample = {.values = NEW_ARRAY(float, calls.n), .scale = scale_of(column)};
    for (size_t i = 0; i < calls.n; i++) {
        const struct batched_call *call = &batches->calls[calls.serials[i]];
        const struct batch *own = &batches->items[call->batch];
        float value = sample.values[sample.n] = own->values[column * own->n_calls + call->index];
        sample.n += !isnan(value);
    }
    return sample;
}

/* The first two arguments are a list of batches and a measure. The caller frees the values. */
static struct scaled_sample gather(sqlite3_context *context, sqlite3_value **arguments)
{
    const struct batches *batches = sqlite3_user_data(context);
    const char *measure = (const char *)sqlite3_value_text(arguments[1]);
    size_t column = 0;
    while (column < N_MEASURES && strcmp(measure, measure_formats[column].name) != 0)
        column++;
    struct scaled_sample sample = {.scale = scale_of(column)};
    size_t capacity = 0;
    for (char *list = (char *)sqlite3_value_text(arguments[0]); list && *list;
         list += *list == ',') {
        const struct batch *own = &batches->items[strtoul(list, &list, 10)];
        RESERVE(sample.values, capacity, sample.n + own->n_calls);
        for (size_t call = 0; call < own->n_calls; call++) {
            float value = sample.values[sample.n] = own->values[column * own->n_calls + call];
            sample.n += !isnan(value);
        }
    }
    return sample;
}

static void spread_of(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct scaled_sample sample = gather(context, arguments);
    for (size_t i = 0; i < sample.n; i++)
        sample.mean += sample.values[i];
    sample.mean /= fmax(1, (double)sample.n);
    for (size_t i = 0; i < sample.n; i++)
        sample.squares += (sample.values[i] - sample.mean) * (sample.values[i] - sample.mean);
    sample_give_spread(&sample, context);
}

static void shares_of(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct scaled_sample sample = gather(context, arguments);
    double low = sqlite3_value_double(arguments[2]), width = sqlite3_value_double(arguments[3]);
    double counts[N_BINS] = {0};
    for (size_t i = 0; i < sample.n; i++)
        counts[(size_t)clamp((sample.values[i] / sample.scale - low) / width, 0, N_BINS - 1)]++;
    cJSON *json = cJSON_CreateArray();
    for (size_t bin = 0; sample.n && bin < N_BINS; bin++)
        cJSON_AddItemToArray(json, cJSON_CreateNumber(counts[bin] / (double)sample.n));
    free(sample.values);
    sqlite3_result_text(context, json_finish(json), -1, free);
}

void batches_add_functions(struct batches *batches, struct database *database)
{
    sqlite3 *connection = database_connection(database);
    sqlite3_create_function(connection, "spread_of", 2, SQLITE_UTF8, batches, spread_of, NULL,
                            NULL);
    sqlite3_create_function(connection, "shares_of", 4, SQLITE_UTF8, batches, shares_of, NULL,
                            NULL);
    database_script(database, "CREATE TEMP TABLE measure_names (measure)");
    for (size_t i = 0; i < N_MEASURES; i++)
        database_run(database, "INSERT INTO measure_names (measure) VALUES (?)",
                     VALUES(TEXT(measure_formats[i].name)));
}

void rarefied_save(struct database *database, struct rarefied_sample sample, const char *statistic,
                   double value)
{
    database_run(database,
                 "INSERT INTO rarefied (\"group\", animal, statistic, value, n, run_length) "
                 "SELECT \"group\", animal, ?, ?, ?, ? FROM batches WHERE batch = ?",
                 VALUES(TEXT(statistic), REAL(value), WHOLE(sample.n_items), ID(sample.run_length),
                        WHOLE(sample.batch)));
}
