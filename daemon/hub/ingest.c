#include "daemon/hub/ingest.h"

#include "config/settings.h"
#include "core/numbers.h"
#include "daemon/hub/hosts.h"
#include "daemon/system/clock.h"
#include "daemon/system/log.h"

#include <stdlib.h>

enum {
    MAX_UNSAVED_TRANSACTIONS = 2000,
    STORE_ID_CHARACTERS = 8,
    SHARED_ROOM = 800, /* Mosquitto drops what lies beyond 1000 messages for a client */
    MIN_ROOM = 8,
    MAX_ROOM = 256,
};
static const double max_silence_s = 20;
static const double ask_again_s = 2;
static const double max_wait_for_disk_s = 0.5;
static const double warn_again_s = 10;

struct ingest {
    struct engine *engine;
    struct senders senders;
    double warned_s;
};

struct ingest *ingest_open(struct engine *engine, struct error *error)
{
    struct database *database = engine_read(engine, error);
    if (!database)
        return NULL;
    struct ingest *ingest = NEW(struct ingest);
    *ingest = (struct ingest){.engine = engine, .warned_s = -INFINITY};
    senders_load(&ingest->senders, database);
    if (database_finish(database, error))
        return ingest;
    ingest_close(ingest);
    return NULL;
}

void ingest_close(struct ingest *ingest)
{
    if (ingest)
        senders_free(&ingest->senders);
    free(ingest);
}

void ingest_subscribe(struct broker *broker)
{
    broker_subscribe(broker, "+", "-", "status");
    for (const char *const *name = relayed_names; *name; name++)
        broker_subscribe(broker, "+", "+", *name);
}

static size_t room_for_each(const struct senders *senders)
{
    return size_max(MIN_ROOM, size_min(MAX_ROOM, SHARED_ROOM / senders->n));
}

static void tell_progress(const struct senders *senders, struct sender *sender,
                          struct broker *broker, bool lacks_some)
{
    bool asks = lacks_some && (sender->asked_position != sender->position ||
                               clock_steady_s(system_clock) - sender->asked_s > ask_again_s);
    if (asks) {
        sender->asked_position = sender->position;
        sender->asked_s = clock_steady_s(system_clock);
    } else if (lacks_some) {
        return;
    }
    sender->n_untold = 0;
    cJSON *json = json_typed("progress");
    json_add_text(json, "store", sender->store);
    json_add_whole(json, "after", sender->position);
    json_add_whole(json, "room", room_for_each(senders));
    cJSON_AddBoolToObject(json, "resend", asks);
    char *text = json_finish(json);
    char *rest = memory_format("progress/%s", sender->host);
    broker_publish(broker, NULL, rest, text, DELIVER_SURELY);
    free(rest);
    free(text);
}

static bool show_cages(struct senders *senders, struct sender *sender, const cJSON *status,
                       struct error *error)
{
    struct fields fields = {0};
    const cJSON *cages = field_list(&fields, status, "cages", 0, MAX_CAGES);
    struct resident *residents[MAX_CAGES];
    size_t n = 0;
    const cJSON *item;
    cJSON_ArrayForEach (item, cages) {
        const char *name = field_text(&fields, item, "cage", NAME_BYTES);
        if (!is_name(name))
            return error_set(error, "a cage's name has " NAME_RULE);
        if (!(residents[n++] = senders_resident(senders, sender, name, error)))
            return false;
    }
    pthread_mutex_lock(&senders->lock);
    for (struct resident *resident = sender->residents; resident; resident = resident->next)
        resident->is_shown = false;
    item = cages ? cages->child : NULL;
    for (size_t i = 0; i < n; i++, item = item->next) {
        cage_report_read(item, &residents[i]->report);
        residents[i]->report.live = residents[i]->cage.call_path.live;
        residents[i]->is_shown = true;
    }
    sender->heard_s = clock_steady_s(system_clock);
    sender->free_mb = json_number(status, "free_mb");
    pthread_mutex_unlock(&senders->lock);
    return true;
}

static bool take_status(struct ingest *ingest, struct broker *broker, const char *host,
                        const char *store, const cJSON *json, struct error *error)
{
    struct senders *senders = &ingest->senders;
    struct sender *sender = senders_find(senders, host, store);
    const char *hub = json_text(json, "hub");
    bool is_ours = hub && strcmp(hub, ingest->engine->config->host) == 0;
    bool is_online = json_flag(json, "online");
    if (sender && !(is_ours && is_online)) {
        sender->is_admitted = false;
        pthread_mutex_lock(&senders->lock);
        sender->heard_s = -INFINITY;
        pthread_mutex_unlock(&senders->lock);
    }
    if (!is_ours || !is_online)
        return true;
    if (json_number(json, "protocol") != PROTOCOL_VERSION ||
        json_number(json, "grid") != GRID_VERSION)
        return error_set(
            error,
            "its squeakd draws patches, or speaks, in another way; run one version everywhere");
    if (!(sender = senders_get(senders, host, store, error)))
        return false;
    sender->is_admitted = true;
    /* A hub that cannot save keeps quiet, so as not to hold the host back from others. */
    if (store_status(ingest->engine->store).health == HEALTH_OK)
        tell_progress(senders, sender, broker,
                      json_number(json, "sent") > (double)sender->position);
    return show_cages(senders, sender, json, error);
}

/* Slows the broker down to the disk's pace. What cannot be taken now is asked for again. */
static bool wait_for_room(struct store *store)
{
    for (double until_s = clock_steady_s(system_clock) + max_wait_for_disk_s;;
         thread_sleep(0.002)) {
        struct store_status status = store_status(store);
        if (status.n_unsaved < MAX_UNSAVED_TRANSACTIONS)
            return true;
        if (status.health != HEALTH_OK || clock_steady_s(system_clock) > until_s)
            return false;
    }
}

static enum outcome make_transaction(struct ingest *ingest, struct sender *sender,
                                     const cJSON *json, struct transaction **transaction,
                                     struct error *error)
{
    struct relayed relayed;
    enum outcome outcome = relayed_read(json, &relayed, error) ? OUTCOME_TAKEN : OUTCOME_WRONG;
    if (outcome == OUTCOME_TAKEN && relayed.cage) {
        struct resident *resident = senders_resident(&ingest->senders, sender, relayed.cage, error);
        outcome = resident ? remote_cage_take(&resident->cage, ingest->engine, &relayed,
                                              transaction, error)
                           : OUTCOME_LATER;
    }
    relayed_free(&relayed);
    return outcome;
}

static bool take_in_order(struct ingest *ingest, struct broker *broker, struct sender *sender,
                          const cJSON *json, struct error *error)
{
    struct fields fields = {0};
    uint64_t after = field_whole(&fields, json, "after", 0);
    uint64_t position = field_whole(&fields, json, "position", (double)after + 1);
    if (fields.bad)
        return error_set(error, "\"%s\" is missing or wrong", fields.bad);
    if (position <= sender->position || !wait_for_room(ingest->engine->store))
        return true;
    if (after > sender->position) {
        tell_progress(&ingest->senders, sender, broker, true);
        return true;
    }
    struct transaction *transaction = NULL;
    enum outcome outcome = make_transaction(ingest, sender, json, &transaction, error);
    if (outcome == OUTCOME_LATER)
        return false;
    /* A wrong message is passed over, or it would hold up all after it. */
    transaction = transaction ? transaction : transaction_create(NULL);
    sender->position = position;
    transaction_add_position(transaction, sender);
    store_save(ingest->engine->store, transaction);
    if (++sender->n_untold >= room_for_each(&ingest->senders) / 4)
        tell_progress(&ingest->senders, sender, broker, false);
    return outcome == OUTCOME_TAKEN;
}

static bool take_json(struct ingest *ingest, struct broker *broker, const char *topic,
                      const cJSON *json, struct error *error)
{
    struct fields fields = {0};
    const char *host = field_text(&fields, json, "host", NAME_BYTES);
    const char *store = field_text(&fields, json, "store", NAME_BYTES);
    /* The broker's access rules are about topics. */
    const char *topics_host = topic + strlen("squeakd/");
    if (!is_name(host) || !is_name(store) || strlen(store) != STORE_ID_CHARACTERS ||
        strncmp(topics_host, host, strlen(host)) != 0 || topics_host[strlen(host)] != '/')
        return error_set(error, "it is not a JSON object of up to 1 MB with that host and a store");
    if (strcmp(store, store_id(ingest->engine->store)) == 0 &&
        strcmp(host, ingest->engine->config->host) == 0)
        return true;
    if (strcmp(strrchr(topic, '/'), "/status") == 0)
        return take_status(ingest, broker, host, store, json, error);
    struct sender *sender = senders_find(&ingest->senders, host, store);
    return !sender || !sender->is_admitted || take_in_order(ingest, broker, sender, json, error);
}

void ingest_take(struct ingest *ingest, struct broker *broker, const char *topic, const char *text,
                 size_t bytes)
{
    struct error error;
    bool is_fit = bytes <= MAX_RELAYED_BYTES && strncmp(topic, "squeakd/", strlen("squeakd/")) == 0;
    cJSON *json = is_fit ? cJSON_ParseWithOpts(text, NULL, true) : NULL;
    if (!take_json(ingest, broker, topic, json, &error) &&
        clock_steady_s(system_clock) - ingest->warned_s > warn_again_s) {
        log_warning("refused a message on %.200s: %s", topic, error.message);
        ingest->warned_s = clock_steady_s(system_clock);
    }
    cJSON_Delete(json);
}

static bool is_heard(const struct sender *sender)
{
    return clock_steady_s(system_clock) - sender->heard_s < max_silence_s;
}

struct cage_report *ingest_add_reports(struct ingest *ingest, struct cage_report *reports,
                                       size_t *count)
{
    struct senders *senders = &ingest->senders;
    size_t capacity = *count;
    pthread_mutex_lock(&senders->lock);
    RESERVE(reports, capacity, *count + senders->n_residents);
    for (const struct sender *sender = senders->first; sender; sender = sender->next)
        for (const struct resident *resident = sender->residents; resident;
             resident = resident->next) {
            if (!resident->is_shown)
                continue;
            struct cage_report *report = &reports[(*count)++];
            *report = resident->report;
            if (!is_heard(sender)) {
                report->status.health = HEALTH_UNREACHABLE;
                report->status.detail.message[0] = '\0';
            }
        }
    pthread_mutex_unlock(&senders->lock);
    return reports;
}

void ingest_tell_disks(struct ingest *ingest,
                       void (*tell)(void *user, const char *host, double free_mb), void *user)
{
    pthread_mutex_lock(&ingest->senders.lock);
    for (const struct sender *sender = ingest->senders.first; sender; sender = sender->next)
        if (is_heard(sender))
            tell(user, sender->prefix, sender->free_mb);
    pthread_mutex_unlock(&ingest->senders.lock);
}
