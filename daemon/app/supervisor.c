#include "daemon/app/supervisor.h"

#include "daemon/app/status.h"
#include "daemon/hub/ingest.h"
#include "daemon/system/clock.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>
#include <systemd/sd-daemon.h>

enum {
    EVERY_MS = 100,
};
static const double max_reload_s = 60;

/* From `guess` on, since a hub has many cages and their order seldom changes. */
static const struct cage_report *find(const struct cage_report *reports, size_t count,
                                      const char *name, size_t guess)
{
    for (size_t i = guess; i < guess + count; i++)
        if (strcmp(reports[i % count].name, name) == 0)
            return &reports[i % count];
    return NULL;
}

static void announce(struct bus *bus, const struct cage_report *report)
{
    enum health health = report->status.health;
    const char *detail = report->status.detail.message;
    event_sink_publish(bus_event_sink(bus), event_health(report->name, health, detail));
    if (health == HEALTH_OK)
        log_info("cage %s: listening at %u Hz", report->name, report->status.rate_hz);
    else if (health != HEALTH_STARTING)
        log_warning("cage %s: %s: %s%s%s", report->name, health_words[health].name, detail,
                    detail[0] ? ". " : "", health_words[health].advice);
}

static void announce_changes(struct supervisor *supervisor, struct cage_report *reports,
                             size_t count)
{
    struct bus *bus = supervisor->services->bus;
    size_t n_well = 0;
    bool has_changed = false;
    for (const struct cage_report *report = reports; report < reports + count; report++) {
        const struct cage_report *before = find(supervisor->reports, supervisor->n_reports,
                                                report->name, (size_t)(report - reports));
        n_well += report->status.health == HEALTH_OK;
        if (!before || before->status.health != report->status.health) {
            announce(bus, report);
            has_changed = true;
        }
    }
    for (size_t i = 0; i < supervisor->n_reports; i++)
        if (!find(reports, count, supervisor->reports[i].name, i))
            bus_say_farewell(bus, event_health(supervisor->reports[i].name, HEALTH_REMOVED, ""));
    if (has_changed || count != supervisor->n_reports)
        sd_notifyf(false, "STATUS=%zu of %zu cages are well", n_well, count);
    free(supervisor->reports);
    supervisor->reports = reports;
    supervisor->n_reports = count;
}

static void look_over(uv_timer_t *timer)
{
    struct supervisor *supervisor = timer->data;
    const struct services *services = supervisor->services;
    store_announce_overdue(services->engine->store);

    size_t count;
    struct cage_report *reports = status_of_cages(services, &count);
    bool is_hung = engine_is_hung(services->engine) ||
                   (supervisor->reloading_since_s > 0 &&
                    clock_steady_s(system_clock) - supervisor->reloading_since_s > max_reload_s);
    for (size_t i = 0; i < count; i++) {
        if (cage_is_remote(reports[i].name))
            continue;
        is_hung |= reports[i].status.health == HEALTH_HUNG;
        cage_set_set_watched(services->cage_set, reports[i].name,
                             bus_has_subscriber(services->bus, TOPIC_SPECTRUM, reports[i].name));
    }
    if (supervisor->reloading_since_s > 0)
        free(reports);
    else
        announce_changes(supervisor, reports, count);

    if (supervisor->feed_every_s > 0 && !is_hung &&
        clock_steady_s(system_clock) - supervisor->fed_s >= supervisor->feed_every_s) {
        sd_notify(false, "WATCHDOG=1");
        supervisor->fed_s = clock_steady_s(system_clock);
    }
}

void supervisor_start(struct supervisor *supervisor, const struct services *services)
{
    uint64_t watchdog_us = 0;
    sd_watchdog_enabled(false, &watchdog_us);
    *supervisor =
        (struct supervisor){.services = services, .feed_every_s = (double)watchdog_us / 3e6};
    uv_timer_init(services->loop, &supervisor->timer);
    supervisor->timer.data = supervisor;
    uv_timer_start(&supervisor->timer, look_over, 0, EVERY_MS);
}

void supervisor_stop(struct supervisor *supervisor)
{
    uv_close((uv_handle_t *)&supervisor->timer, NULL);
    free(supervisor->reports);
}
