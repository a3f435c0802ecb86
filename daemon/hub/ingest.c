#include "daemon/hub/ingest.h"

#include "core/numbers.h"
#include "daemon/hub/lost_versions.h"
#include "daemon/system/log.h"

#include <stdlib.h>

enum {
    MAX_UNSAVED_TRANSACTIONS = 2000,
    SHARED_ROOM = 800, /* Mosquitto drops what lies beyond 1000 messages for a client */
    MIN_ROOM = 8,
    MAX_ROOM = 256,
};
static const double ask_again_s = 2;
static const double max_wait_for_disk_s = 0.5;
static const double warn_again_s = 10;

void ingest_subscribe(struct broker *broker)
{
    broker_subscribe(broker, "+", "-", "status");
    for (const char *const *name = relayed_names; *name; name++)
        broker_subscribe(broker, "+", "+", *name);
}

static size_t room_for_each(const struct hosts *hosts)
{
    return size_max(MIN_ROOM, size_min(MAX_ROOM, SHARED_ROOM / hosts->n));
}

/* A hole is asked for only now and then, since all that is already under way lies beyond it too. */
static void tell_progress(const struct ingest *ingest, struct host *host, struct broker *broker,
                          bool lacks_some)
{
    double now_s = clock_steady_s(ingest->engine->clock);
    if (lacks_some) {
        if (host->asked_position == host->position && now_s - host->asked_s <= ask_again_s)
            return;
        host->asked_position = host->position;
        host->asked_s = now_s;
    }
    host->n_untold = 0;
    char *text = hub_progress_write(host->store,
                                    (struct hub_progress){.position = host->position,
                                                          .n_allowed = room_for_each(ingest->hosts),
                                                          .wants_resend = lacks_some});
    char *rest = mqtt_progress_topic(host->name);
    broker_publish(broker, NULL, rest, text, DELIVER_SURELY);
    free(rest);
    free(text);
}

/* Returns the host, or NULL. */
static struct host *admit(struct ingest *ingest, struct broker *broker, struct origin origin,
                          const struct host_status *status, struct error *error)
{
    if (!status->is_compatible) {
        error_write(error, "its squeakd draws patches, or speaks, in another way; "
                           "run one version everywhere");
        return NULL;
    }
    struct host *host = hosts_get(ingest->hosts, origin, error);
    if (!host)
        return NULL;
    host->is_admitted = true;
    /* A hub that cannot save keeps quiet, so as not to hold the host back from others. */
    if (store_status(ingest->engine->store).health == HEALTH_OK)
        tell_progress(ingest, host, broker, status->sent_position > (double)host->position);
    return host;
}

static bool take_status(struct ingest *ingest, struct broker *broker, struct origin origin,
                        const cJSON *json, struct error *error)
{
    struct host_status status;
    struct cage_reports cages = {0};
    bool is_right = host_status_read(json, &status, &cages, error);
    bool is_ours =
        status.is_online && status.hub && strcmp(status.hub, ingest->engine->config->host) == 0;
    for (size_t i = 0; is_ours && i < status.n_versions; i++)
        lost_versions_skip(ingest->engine, &status.versions[i]);
    struct host *host =
        is_ours ? admit(ingest, broker, origin, &status, error) : hosts_find(ingest->hosts, origin);
    if (host && !is_ours)
        hosts_set_offline(ingest->hosts, host);
    bool is_taken =
        !is_ours ||
        (host && is_right && hosts_show_cages(ingest->hosts, host, &cages, status.free_mb, error));
    free(cages.items);
    return is_taken;
}

/* Slows the broker down to the disk's pace. What cannot be taken now is asked for again. */
static bool wait_for_room(struct store *store)
{
    for (double until_s = clock_steady_s(system_clock) + max_wait_for_disk_s;;
         thread_sleep(0.002)) {
        struct store_status status = store_status(store);
        if (status.n_unsaved < MAX_UNSAVED_TRANSACTIONS && store_has_room(store))
            return true;
        if (status.health != HEALTH_OK || clock_steady_s(system_clock) > until_s)
            return false;
    }
}

static enum outcome save_row(struct ingest *ingest, struct host *host, struct relayed *relayed,
                             uint64_t position, struct error *error)
{
    struct store *store = ingest->engine->store;
    if (!relayed->cage) {
        store_save(store, host_transaction(host, position));
        return OUTCOME_SAVED;
    }
    struct remote_cage *cage = hosts_get_cage(ingest->hosts, host, relayed->cage, error);
    if (!cage)
        return OUTCOME_LATER;
    host_save_cage(host, cage, store);
    return remote_cage_take(cage, ingest->engine, relayed, host_transaction(host, position), error);
}

static bool take_in_order(struct ingest *ingest, struct broker *broker, struct host *host,
                          const cJSON *json, struct error *error)
{
    struct outbox_order order;
    if (!mqtt_read_order(json, &order, error))
        return false;
    if (order.position <= host->position || !wait_for_room(ingest->engine->store))
        return true;
    if (order.after > host->position) {
        tell_progress(ingest, host, broker, true);
        return true;
    }
    struct relayed relayed;
    enum outcome outcome = relayed_read(json, &relayed, error)
                               ? save_row(ingest, host, &relayed, order.position, error)
                               : OUTCOME_WRONG;
    relayed_free(&relayed);
    if (outcome == OUTCOME_LATER)
        return false;
    /* A wrong message is passed over, or it would hold up all after it. */
    if (outcome == OUTCOME_WRONG)
        store_save(ingest->engine->store, host_transaction(host, order.position));
    host->position = order.position;
    if (++host->n_untold >= room_for_each(ingest->hosts) / 4)
        tell_progress(ingest, host, broker, false);
    return outcome == OUTCOME_SAVED;
}

static bool take_json(struct ingest *ingest, struct broker *broker, const char *topic,
                      const cJSON *json, struct error *error)
{
    struct origin origin;
    if (!mqtt_read_origin(json, topic, &origin, error))
        return false;
    if (strcmp(origin.store, store_id(ingest->engine->store)) == 0 &&
        strcmp(origin.host, ingest->engine->config->host) == 0)
        return true;
    if (strcmp(strrchr(topic, '/'), "/status") == 0)
        return take_status(ingest, broker, origin, json, error);
    struct host *host = hosts_find(ingest->hosts, origin);
    return !host || !host->is_admitted || take_in_order(ingest, broker, host, json, error);
}

void ingest_take(struct ingest *ingest, struct broker *broker, const char *topic, const char *text,
                 size_t bytes)
{
    struct error error;
    cJSON *json = bytes <= MAX_RELAYED_BYTES ? cJSON_ParseWithOpts(text, NULL, true) : NULL;
    double now_s = clock_steady_s(ingest->engine->clock);
    if (!take_json(ingest, broker, topic, json, &error) && now_s >= ingest->next_warning_s) {
        log_warning("refused a message on %.200s: %s", topic, error.message);
        ingest->next_warning_s = now_s + warn_again_s;
    }
    cJSON_Delete(json);
}
