#include "daemon/store/transaction.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The bytes of texts and blobs follow the values. */
struct statement {
    struct statement *next;
    const char *sql;
    size_t n_values;
    struct value values[];
};

struct transaction *transaction_create(void)
{
    struct transaction *transaction = NEW(struct transaction);

    transaction->end = &transaction->first;
    transaction->bytes = sizeof *transaction;
    return transaction;
}

void transaction_destroy(struct transaction *transaction)
{
    for (struct statement *statement = transaction->first, *next; statement; statement = next) {
        next = statement->next;
        free(statement);
    }
    saved_event_destroy(transaction->event);
    free(transaction);
}

void transaction_set_event(struct transaction *transaction, struct saved_event *event)
{
    assert(!transaction->event);
    transaction->event = event;
    transaction->bytes += saved_event_bytes(event);
}

void transaction_add(struct transaction *transaction, const char *sql, struct values values)
{
    size_t bytes = sizeof(struct statement) + values.n * sizeof(struct value);
    for (size_t i = 0; i < values.n; i++)
        bytes += values.items[i].bytes;
    struct statement *statement = memory_zeroed(1, bytes);
    statement->sql = sql;
    statement->n_values = values.n;
    char *data = (char *)(statement->values + values.n);
    for (size_t i = 0; i < values.n; i++) {
        struct value *value = &statement->values[i];
        *value = values.items[i];
        value->data = value->bytes ? memcpy(data, value->data, value->bytes) : "";
        data += value->bytes;
    }
    *transaction->end = statement;
    transaction->end = &statement->next;
    transaction->bytes += bytes;
}

void transaction_write(const struct transaction *transaction, struct database *database,
                       uint64_t seq)
{
    for (struct statement *statement = transaction->first; statement; statement = statement->next) {
        for (size_t i = 0; i < statement->n_values; i++)
            if (statement->values[i].type == VALUE_SEQ) {
                assert(transaction->event);
                statement->values[i].whole = (int64_t)seq;
            }
        database_run(database, statement->sql,
                     (struct values){statement->values, statement->n_values});
    }
}

static void add_value(cJSON *values, size_t number, const struct value *value)
{
    char key[24];
    snprintf(key, sizeof key, "%zu", number);
    if (value->type == VALUE_BLOB) {
        json_add_bytes(values, key, value->data, value->bytes);
    } else if (value->type == VALUE_WHOLE || value->type == VALUE_REAL) {
        cJSON_AddNumberToObject(values, key,
                                value->type == VALUE_WHOLE ? (double)value->whole : value->real);
    } else {
        char *text = memory_format("%.*s", (int)value->bytes, (const char *)value->data);
        json_add_text(values, key, text[0] ? text : NULL);
        free(text);
    }
}

cJSON *transaction_json(const struct transaction *transaction)
{
    cJSON *json = cJSON_CreateObject();
    if (transaction->event) {
        struct message *event = saved_event_message(transaction->event, 0);
        cJSON_AddRawToObject(json, "event", event->text);
        message_release(event);
    }
    cJSON *list = cJSON_AddArrayToObject(json, "statements");
    for (const struct statement *statement = transaction->first; statement;
         statement = statement->next) {
        cJSON *item = json_append_object(list);
        json_add_text(item, "sql", statement->sql);
        cJSON *values = cJSON_AddObjectToObject(item, "values");
        for (size_t i = 0; i < statement->n_values; i++)
            add_value(values, i + 1, &statement->values[i]);
    }
    return json;
}
