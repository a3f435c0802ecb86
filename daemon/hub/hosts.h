/* The hosts that a hub takes calls from, and their cages. The broker's thread changes them, and
 * takes the lock for what others may read: the lists, and the fields that are marked so. */
#pragma once
#include "daemon/hub/remote_cage.h"
#include "proto/mqtt.h"
#include "proto/status.h"

/* A host that is installed anew has another store, and counts as another. */
struct host {
    struct host *next;
    char name[NAME_BYTES], store[NAME_BYTES];
    /* Of its cages' names: its own, and also its store's if another had that name first. */
    char prefix[CAGE_BYTES - NAME_BYTES];
    struct remote_cage *cages;
    bool is_admitted;
    uint64_t position, asked_position; /* in its outbox */
    double asked_s;
    size_t n_untold; /* messages taken since it was told its position */
    /* Under the lock. */
    double last_status_s, free_mb;
};

struct hosts {
    const struct clock *clock;
    pthread_mutex_t lock;
    struct host *first;
    size_t n, n_cages;
};

/* Failures stick to the database. */
void hosts_load(struct hosts *hosts, const struct clock *clock, struct database *database);
void hosts_free(struct hosts *hosts);

/* NULL if there is none. */
struct host *hosts_find(const struct hosts *hosts, struct origin origin);

/* Both find or add, and return NULL past the limit. */
struct host *hosts_get(struct hosts *hosts, struct origin origin, struct error *error);
struct remote_cage *hosts_get_cage(struct hosts *hosts, struct host *host, const char *name_on_host,
                                   struct error *error);

/* A transaction that says that the host's outbox has been taken up to this position. */
struct transaction *host_transaction(const struct host *host, uint64_t position);
/* Unless the store knows the cage already. */
void host_save_cage(const struct host *host, struct remote_cage *cage, struct store *store);

/* After a heartbeat: these, by their names on the host, are its cages now. */
bool hosts_show_cages(struct hosts *hosts, struct host *host, const struct cage_reports *cages,
                      double free_mb, struct error *error);
void hosts_set_offline(struct hosts *hosts, struct host *host);

/* Any thread. Adds the hosts' cages, and their disks. */
void hosts_add_to_status(struct hosts *hosts, struct daemon_status *status);
