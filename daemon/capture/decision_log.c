#include "daemon/capture/decision_log.h"

#include "daemon/store/decisions.h"

#include <stdlib.h>

void decision_log_add(struct decision_log *log, const struct decision *decision,
                      struct firing *firing)
{
    RESERVE(log->open, log->capacity, log->n_open + 1);
    log->open[log->n_open++] = (struct open_decision){*decision, firing};
}

/* A firing has acted on an animal, so its record waits for the disk however long that takes. */
static void save(const struct decision_log *log, const struct decision *decision,
                 struct transaction *transaction)
{
    if (outcome_fires(decision->outcome))
        store_save(log->store, transaction);
    else
        store_offer(log->store, transaction);
}

void decision_log_answer(struct decision_log *log, uint64_t call, bool is_call)
{
    for (struct open_decision *open = log->open; open && open < log->open + log->n_open; open++) {
        if (open->decision.call != call)
            continue;
        open->is_answered = true;
        open->decision.is_retracted = !is_call;
        if (!is_call && open->is_saved) {
            struct transaction *transaction = transaction_create();
            transaction_retract_decision(transaction, &open->decision);
            save(log, &open->decision, transaction);
        }
    }
}

static void count(struct trigger_list *list, const struct decision *decision)
{
    for (size_t i = 0; list && i < list->n; i++) {
        struct trigger_status *status = &list->items[i].status;
        if (strcmp(status->name, decision->trigger) != 0)
            continue;
        status->n_decisions++;
        status->n_hits += decision->outcome == TRIGGER_HIT;
        status->n_catches += decision->outcome == TRIGGER_CATCH;
        status->n_undelivered += decision->delivery != DELIVERY_NONE &&
                                 decision->delivery != DELIVERY_DELIVERED &&
                                 decision->delivery != DELIVERY_PRETENDED;
    }
}

static void save_if_ready(struct decision_log *log, struct open_decision *open,
                          struct trigger_list *list)
{
    struct decision *decision = &open->decision;
    if (open->firing) {
        decision->delivery = firing_delivery(open->firing, &decision->delay_ms);
        if (decision->delivery == DELIVERY_PENDING)
            return;
        firing_release(open->firing);
        open->firing = NULL;
    }
    struct transaction *transaction = transaction_create();
    transaction_add_decision(transaction, decision);
    save(log, decision, transaction);
    count(list, decision);
    open->is_saved = true;
}

void decision_log_save(struct decision_log *log, struct trigger_list *list)
{
    size_t n_kept = 0;
    for (size_t i = 0; i < log->n_open; i++) {
        struct open_decision *open = &log->open[i];
        if (!open->is_saved)
            save_if_ready(log, open, list);
        if (!open->is_saved || !open->is_answered)
            log->open[n_kept++] = *open;
    }
    log->n_open = n_kept;
}

void decision_log_finish(struct decision_log *log, struct trigger_list *list)
{
    for (size_t i = 0; i < log->n_open; i++)
        log->open[i].is_answered = true;
    for (decision_log_save(log, list); log->n_open; decision_log_save(log, list))
        thread_sleep(1e-3);
    free(log->open);
    *log = (struct decision_log){log->store};
}
