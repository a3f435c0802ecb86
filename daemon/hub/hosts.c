#include "daemon/hub/hosts.h"

#include "daemon/store/hosts.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_HOSTS = 1024,
    MAX_REMOTE_CAGES = 2048,
};
static const double max_silence_s = 20; /* after which a host's cages are unreachable */
/* After a restart, a cage that listened this lately is shown as missing until its host speaks. */
static const double expected_for_s = 86400;

struct host *hosts_find(const struct hosts *hosts, struct origin origin)
{
    struct host *host = hosts->first;
    while (host && (strcmp(host->name, origin.host) != 0 || strcmp(host->store, origin.store) != 0))
        host = host->next;
    return host;
}

/* Two computers that were left with one name must not have their animals mixed. */
static void choose_prefix(const struct hosts *hosts, struct host *host, struct origin origin)
{
    bool is_taken = false;
    for (const struct host *other = hosts->first; other; other = other->next)
        is_taken |= strcmp(other->prefix, origin.host) == 0;
    snprintf(host->prefix, sizeof host->prefix, is_taken ? "%.32s-%.8s" : "%.32s", origin.host,
             origin.store);
}

struct host *hosts_get(struct hosts *hosts, struct origin origin, struct error *error)
{
    struct host *host = hosts_find(hosts, origin);
    if (host)
        return host;
    if (hosts->n == MAX_HOSTS) {
        error_write(error, "a hub takes up to %d hosts", MAX_HOSTS);
        return NULL;
    }
    host = NEW(struct host);
    *host = (struct host){
        .next = hosts->first, .asked_s = -INFINITY, .last_status_s = -INFINITY, .free_mb = NAN};
    snprintf(host->name, sizeof host->name, "%s", origin.host);
    snprintf(host->store, sizeof host->store, "%s", origin.store);
    choose_prefix(hosts, host, origin);
    pthread_mutex_lock(&hosts->lock);
    hosts->first = host;
    hosts->n++;
    pthread_mutex_unlock(&hosts->lock);
    return host;
}

struct remote_cage *hosts_get_cage(struct hosts *hosts, struct host *host, const char *name_on_host,
                                   struct error *error)
{
    struct remote_cage **link = &host->cages;
    while (*link && strcmp((*link)->name_on_host, name_on_host) != 0)
        link = &(*link)->next;
    if (*link)
        return *link;
    if (hosts->n_cages == MAX_REMOTE_CAGES) {
        error_write(error, "a hub takes up to %d cages", MAX_REMOTE_CAGES);
        return NULL;
    }
    struct remote_cage *cage = NEW(struct remote_cage);
    char name[CAGE_BYTES];
    snprintf(name, sizeof name, "%s.%.32s", host->prefix, name_on_host);
    snprintf(cage->name_on_host, sizeof cage->name_on_host, "%s", name_on_host);
    cage->id = cage->report.cage = cage_id_of(name, host->name);
    cage_report_read(NULL, &cage->report);
    pthread_mutex_lock(&hosts->lock);
    *link = cage;
    hosts->n_cages++;
    pthread_mutex_unlock(&hosts->lock);
    return cage;
}

static void load_host(void *hosts, const struct host_row *row)
{
    struct host *host =
        hosts_get(hosts, (struct origin){row->host, row->store}, &(struct error){0});
    if (!host)
        return;
    snprintf(host->prefix, sizeof host->prefix, "%s", row->prefix);
    host->position = row->position;
}

static void load_cage(void *user, const struct remote_cage_row *row)
{
    struct hosts *hosts = user;
    struct host *host = hosts_find(hosts, (struct origin){row->host, row->store});
    struct remote_cage *cage =
        host ? hosts_get_cage(hosts, host, row->name_on_host, &(struct error){0}) : NULL;
    if (!cage)
        return;
    cage->is_stored = true;
    cage->recording = row->recording;
    cage->recording_on_host = row->recording_on_host;
    cage->report.preset = cage->preset = row->preset;
    snprintf(cage->dictionary_name, sizeof cage->dictionary_name, "%s", row->dictionary_name);
    cage->is_shown = row->listened_until_s > clock_wall_s(hosts->clock) - expected_for_s;
}

void hosts_load(struct hosts *hosts, const struct clock *clock, struct database *database)
{
    *hosts = (struct hosts){.clock = clock};
    pthread_mutex_init(&hosts->lock, NULL);
    stored_hosts(database, load_host, hosts);
    stored_remote_cages(database, load_cage, hosts);
    for (struct host *host = hosts->first; host; host = host->next)
        for (struct remote_cage *cage = host->cages; cage; cage = cage->next)
            call_numbers_load(&cage->numbers, database, cage->id.name);
}

void hosts_free(struct hosts *hosts)
{
    for (struct host *host = hosts->first, *next_host; host; host = next_host) {
        next_host = host->next;
        for (struct remote_cage *cage = host->cages, *next_cage; cage; cage = next_cage) {
            next_cage = cage->next;
            free(cage);
        }
        free(host);
    }
    pthread_mutex_destroy(&hosts->lock);
}

struct transaction *host_transaction(const struct host *host, uint64_t position)
{
    struct transaction *transaction = transaction_create();
    transaction_add_host(transaction, &(struct host_row){.host = host->name,
                                                         .store = host->store,
                                                         .prefix = host->prefix,
                                                         .position = position});
    return transaction;
}

void host_save_cage(const struct host *host, struct remote_cage *cage, struct store *store)
{
    if (cage->is_stored)
        return;
    struct transaction *transaction = host_transaction(host, host->position);
    transaction_add_remote_cage(transaction,
                                &(struct remote_cage_row){.cage = cage->id.name,
                                                          .host = host->name,
                                                          .store = host->store,
                                                          .name_on_host = cage->name_on_host});
    store_save(store, transaction);
    cage->is_stored = true;
}

bool hosts_show_cages(struct hosts *hosts, struct host *host, const struct cage_reports *cages,
                      double free_mb, struct error *error)
{
    assert(cages->n <= MAX_CAGES);
    struct remote_cage *shown[MAX_CAGES];
    size_t n_shown = 0;
    for (; n_shown < cages->n; n_shown++)
        if (!(shown[n_shown] = hosts_get_cage(hosts, host, cages->items[n_shown].cage.name, error)))
            return false;
    pthread_mutex_lock(&hosts->lock);
    for (struct remote_cage *cage = host->cages; cage; cage = cage->next)
        cage->is_shown = false;
    for (size_t i = 0; i < n_shown; i++) {
        struct cage_report *report = &shown[i]->report;
        *report = cages->items[i];
        report->cage = shown[i]->id;
        snprintf(report->dictionary, sizeof report->dictionary, "%s",
                 call_path_dictionary_id(&shown[i]->path));
        shown[i]->is_shown = true;
    }
    host->last_status_s = clock_steady_s(hosts->clock);
    host->free_mb = free_mb;
    pthread_mutex_unlock(&hosts->lock);
    return true;
}

void hosts_set_offline(struct hosts *hosts, struct host *host)
{
    host->is_admitted = false;
    pthread_mutex_lock(&hosts->lock);
    host->last_status_s = -INFINITY;
    pthread_mutex_unlock(&hosts->lock);
}

void hosts_add_to_status(struct hosts *hosts, struct daemon_status *status)
{
    pthread_mutex_lock(&hosts->lock);
    for (const struct host *host = hosts->first; host; host = host->next) {
        bool is_reachable = clock_steady_s(hosts->clock) - host->last_status_s < max_silence_s;
        if (is_reachable)
            daemon_status_add_disk(status, host->prefix, host->free_mb);
        for (const struct remote_cage *cage = host->cages; cage; cage = cage->next) {
            struct cage_report report = cage->report;
            if (!is_reachable) {
                report.status.health = HEALTH_UNREACHABLE;
                report.status.detail.message[0] = '\0';
                report.status.n_triggers = 0; /* None can be said to be on. */
            }
            if (cage->is_shown)
                cage_reports_add(&status->cages, &report);
        }
    }
    pthread_mutex_unlock(&hosts->lock);
}
