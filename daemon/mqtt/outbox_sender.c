#include "daemon/mqtt/outbox_sender.h"

#include "daemon/store/outbox.h"
#include "daemon/system/log.h"

#include <stdlib.h>

static const double allowance_lasts_s = 4;

bool outbox_sender_open(struct outbox_sender *sender, struct store *store, const char *host,
                        struct error *error)
{
    *sender = (struct outbox_sender){.store = store,
                                     .n_openings = store_n_openings(store),
                                     .origin = {host, store_id(store)},
                                     .allowance_until_s = -INFINITY};
    sender->database = store_connect(store, error);
    if (!sender->database)
        return false;
    sender->delivered = sender->saved = stored_delivered_position(sender->database);
    return !database_check(sender->database, error);
}

void outbox_sender_close(struct outbox_sender *sender)
{
    outbox_sender_save(sender);
    database_close(sender->database);
}

void outbox_sender_restart(struct outbox_sender *sender)
{
    sender->sent = sender->delivered;
    sender->n_under_way = 0;
    sender->may_have_more = true;
}

void outbox_sender_follow(struct outbox_sender *sender, struct hub_progress progress)
{
    sender->allowance = progress;
    sender->allowance_until_s = clock_steady_s(store_clock(sender->store)) + allowance_lasts_s;
    if (progress.wants_resend && progress.position < sender->sent)
        sender->sent = progress.position;
    sender->may_have_more = true;
}

static uint64_t last_allowed(struct outbox_sender *sender)
{
    bool has_lapsed = clock_steady_s(store_clock(sender->store)) > sender->allowance_until_s;
    uint64_t last = has_lapsed
                        ? 0
                        : stored_outbox_position(sender->database, sender->allowance.position,
                                                 sender->allowance.n_allowed);
    return last ? last : INT64_MAX;
}

static void end_reading(struct outbox_sender *sender)
{
    struct error error;
    if (database_check(sender->database, &error))
        log_warning("cannot read what the broker is to get: %s", error.message);
}

struct sending {
    struct outbox_sender *sender;
    outbox_publish_fn *publish;
    void *user;
};

static bool send_item(void *user, const struct outbox_item *item)
{
    const struct sending *sending = user;
    struct outbox_sender *sender = sending->sender;
    char *text = mqtt_payload(item->json, sender->origin,
                              &(struct outbox_order){item->position, sender->sent},
                              item->packed_patch, item->packed_bytes, &item->texture);
    int id = sending->publish(sending->user, item->cage, item->type, text);
    free(text);
    if (!id)
        return false;
    size_t last = (sender->first + sender->n_under_way++) % MAX_UNDER_WAY;
    sender->under_way[last].id = id;
    sender->under_way[last].position = sender->sent = item->position;
    return sender->n_under_way < MAX_UNDER_WAY;
}

static void follow_file(struct outbox_sender *sender)
{
    uint64_t n_openings = store_n_openings(sender->store);
    struct database *database =
        n_openings == sender->n_openings ? NULL : store_connect(sender->store, &(struct error){0});
    if (!database)
        return;
    database_close_untouched(sender->database);
    sender->database = database;
    sender->n_openings = n_openings;
}

void outbox_sender_send(struct outbox_sender *sender, outbox_publish_fn *publish, void *user)
{
    /* Not at every acknowledgement, so that each query serves many messages. */
    if (!sender->may_have_more || sender->n_under_way > MAX_UNDER_WAY / 2)
        return;
    follow_file(sender);
    stored_outbox(sender->database, sender->sent, last_allowed(sender), send_item,
                  &(struct sending){.sender = sender, .publish = publish, .user = user});
    sender->may_have_more = sender->n_under_way == MAX_UNDER_WAY;
    end_reading(sender);
}

/* MQTT has them acknowledged in order. */
void outbox_sender_note_delivery(struct outbox_sender *sender, int id)
{
    if (!sender->n_under_way || sender->under_way[sender->first].id != id)
        return;
    uint64_t position = sender->under_way[sender->first].position;
    sender->delivered = position > sender->delivered ? position : sender->delivered;
    sender->first = (sender->first + 1) % MAX_UNDER_WAY;
    sender->n_under_way--;
}

void outbox_sender_save(struct outbox_sender *sender)
{
    if (sender->saved == sender->delivered)
        return;
    struct transaction *transaction = transaction_create();
    transaction_add_delivered_position(transaction, sender->delivered);
    if (store_offer(sender->store, transaction))
        sender->saved = sender->delivered;
}

size_t outbox_sender_count_unsent(struct outbox_sender *sender)
{
    follow_file(sender);
    size_t count = stored_outbox_count(sender->database, sender->delivered);
    end_reading(sender);
    return count;
}
