#include "daemon/pipeline/roster.h"

#include "daemon/pipeline/station.h"
#include "daemon/system/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct member {
    struct cage *cage;
    struct station *station;
    double opened_s;
};

struct roster {
    struct pipeline *pipeline;
    bool has_started;
    atomic_bool is_changing;
    struct station *stations[MOST_CAGES];
    size_t n_stations;

    pthread_mutex_t lock; /* for changing the members, and for reading them on another thread */
    struct member members[MOST_CAGES];
    size_t n_members;
};

struct roster *roster_create(struct pipeline *pipeline)
{
    struct roster *roster = NEW(struct roster);
    roster->pipeline = pipeline;
    pthread_mutex_init(&roster->lock, NULL);
    return roster;
}

static bool is_unchanged(const struct cage_config *old, const struct config *config)
{
    const struct cage_config *new = config_cage(config, old->name);
    return new &&cage_config_is_equal(old, new);
}

static void remove_changed_cages(struct roster *roster, const struct config *config)
{
    for (size_t i = roster->n_members; i--;) {
        struct member member = roster->members[i];
        if (is_unchanged(cage_config(member.cage), config))
            continue;
        pthread_mutex_lock(&roster->lock);
        memmove(&roster->members[i], &roster->members[i + 1],
                (--roster->n_members - i) * sizeof member);
        pthread_mutex_unlock(&roster->lock);
        station_detach(member.station, member.cage);
        cage_close(member.cage);
    }
}

static bool is_needed(const struct station *station, const struct config *config)
{
    for (size_t i = 0; i < config->n_cages; i++)
        if (station_serves(station, &config->cages[i].source))
            return true;
    return false;
}

static void remove_unneeded_stations(struct roster *roster, const struct config *config)
{
    for (size_t i = 0; i < roster->n_stations; i++)
        if (!is_needed(roster->stations[i], config))
            station_ask_to_stop(roster->stations[i]);
    for (size_t i = roster->n_stations; i--;)
        if (!is_needed(roster->stations[i], config)) {
            station_destroy(roster->stations[i]);
            roster->stations[i] = roster->stations[--roster->n_stations];
        }
}

static struct station *station_for(struct roster *roster, const struct cage_config *cage)
{
    for (size_t i = 0; i < roster->n_stations; i++)
        if (station_serves(roster->stations[i], &cage->source))
            return roster->stations[i];
    struct source_request request = source_request_for(roster->pipeline->config, cage);
    return roster->stations[roster->n_stations++] = station_create(&request);
}

static bool add_cage(struct roster *roster, const struct cage_config *config, struct error *error)
{
    for (size_t i = 0; i < roster->n_members; i++)
        if (strcmp(cage_config(roster->members[i].cage)->name, config->name) == 0)
            return true;
    struct cage *cage =
        cage_open(roster->pipeline, config, roster->has_started ? "reconfigured" : "down", error);
    if (!cage)
        return error_prefix(error, "[cage %s]", config->name);
    struct station *station = station_for(roster, config);
    station_attach(station, cage);
    pthread_mutex_lock(&roster->lock);
    roster->members[roster->n_members++] =
        (struct member){.cage = cage, .station = station, .opened_s = clock_steady_s()};
    pthread_mutex_unlock(&roster->lock);
    return true;
}

bool roster_apply(struct roster *roster, const struct config *config, struct error *error)
{
    roster->is_changing = true;
    remove_changed_cages(roster, config);
    remove_unneeded_stations(roster, config);
    bool has_all = true;
    for (size_t i = 0; i < config->n_cages; i++)
        has_all =
            add_cage(roster, &config->cages[i], has_all ? error : &(struct error){0}) && has_all;
    for (size_t i = 0; i < roster->n_stations; i++)
        station_start(roster->stations[i]);
    roster->has_started = true;
    roster->is_changing = false;
    return has_all;
}

bool roster_is_changing(const struct roster *roster)
{
    return roster->is_changing || roster->pipeline->is_stopping;
}

void roster_destroy(struct roster *roster)
{
    if (!roster)
        return;
    roster_apply(roster, &(struct config){0}, NULL);
    pthread_mutex_destroy(&roster->lock);
    free(roster);
}

struct cage_report *roster_report(struct roster *roster, size_t *count)
{
    struct error disk_cause;
    enum health disk_health = pipeline_disk_health(roster->pipeline, &disk_cause);
    pthread_mutex_lock(&roster->lock);
    *count = roster->n_members;
    struct cage_report *reports = NEW_ARRAY(struct cage_report, *count);
    for (size_t i = 0; i < *count; i++) {
        const struct member *member = &roster->members[i];
        const struct cage_config *config = cage_config(member->cage);
        struct cage_report *report = &reports[i];
        *report = (struct cage_report){.name = "",
                                       .source = config->source,
                                       .preset = (enum preset)config->preset,
                                       .lexicon = cage_lexicon(member->cage),
                                       .status = cage_status(member->cage)};
        report->coverage =
            fmin(report->status.listened_s / (clock_steady_s() - member->opened_s), 1);
        memcpy(report->name, config->name, sizeof report->name);
        if (station_is_hung(member->station)) {
            report->status.health = HEALTH_HUNG;
        } else if (report->status.health == HEALTH_OK) {
            report->status.health = disk_health;
            report->status.detail = disk_cause;
        }
    }
    pthread_mutex_unlock(&roster->lock);
    return reports;
}

void roster_set_watched(struct roster *roster, const char *cage, bool is_watched)
{
    pthread_mutex_lock(&roster->lock);
    for (size_t i = 0; i < roster->n_members; i++)
        if (strcmp(cage_config(roster->members[i].cage)->name, cage) == 0)
            cage_set_watched(roster->members[i].cage, is_watched);
    pthread_mutex_unlock(&roster->lock);
}
