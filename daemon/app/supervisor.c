#include "daemon/app/supervisor.h"

#include "daemon/system/log.h"
#include "daemon/system/systemd.h"
#include "proto/events.h"

#include <stdlib.h>
#include <string.h>

enum {
    EVERY_MS = 100,
    FEEDS_PER_WATCHDOG_PERIOD = 3,
};

/* From `guess` on, since a hub has many cages and their order seldom changes. */
static const struct cage_report *find(const struct cage_reports *reports, const char *name,
                                      size_t guess)
{
    for (size_t i = guess; i < guess + reports->n; i++)
        if (strcmp(reports->items[i % reports->n].cage.name, name) == 0)
            return &reports->items[i % reports->n];
    return NULL;
}

static void announce(struct bus *bus, const struct cage_report *report)
{
    enum health health = report->status.health;
    const char *detail = report->status.detail.message;
    event_sink_publish(bus_sink(bus), event_health(&report->cage, health, detail));
    if (health == HEALTH_OK && !report->status.rate_hz) /* A folder may have had no file yet. */
        log_info("cage %s: listening", report->cage.name);
    else if (health == HEALTH_OK)
        log_info("cage %s: listening at %u Hz", report->cage.name, report->status.rate_hz);
    else if (health != HEALTH_STARTING)
        log_warning("cage %s: %s: %s%s%s", report->cage.name, health_words[health].name, detail,
                    detail[0] ? ". " : "", health_words[health].advice);
}

static void announce_changes(struct bus *bus, const struct cage_reports *before,
                             const struct cage_reports *now)
{
    size_t n_well = 0;
    bool has_changed = now->n != before->n;
    for (size_t i = 0; i < now->n; i++) {
        const struct cage_report *report = &now->items[i];
        const struct cage_report *earlier = find(before, report->cage.name, i);
        n_well += report->status.health == HEALTH_OK;
        /* A source can be refused for one cause after another. */
        if (!earlier || earlier->status.health != report->status.health ||
            (report->status.health == HEALTH_REFUSED &&
             strcmp(earlier->status.detail.message, report->status.detail.message) != 0)) {
            announce(bus, report);
            has_changed = true;
        }
    }
    for (size_t i = 0; i < before->n; i++)
        if (!find(now, before->items[i].cage.name, i))
            bus_remove_cage(bus, event_health(&before->items[i].cage, HEALTH_REMOVED, ""));
    if (has_changed)
        sd_notifyf(false, "STATUS=%zu of %zu cages are well", n_well, now->n);
}

static void look_at_cages(struct supervisor *supervisor)
{
    const struct services *services = supervisor->services;
    struct daemon_status status;
    services_gather_status(services, &status);
    announce_changes(services->bus, &supervisor->announced, &status.cages);

    struct cage_reports own = {0};
    for (const struct cage_report *report = status.cages.items;
         report && report < status.cages.items + status.cages.n; report++) {
        if (cage_is_remote(&report->cage))
            continue;
        cage_set_watch(services->cage_set, report->cage.name,
                       bus_has_subscriber(services->bus, TOPIC_SPECTRUM, report->cage.name),
                       bus_has_subscriber(services->bus, TOPIC_SOUNDING, report->cage.name));
        if (services->uplink)
            cage_reports_add(&own, report);
    }
    if (services->uplink)
        uplink_set_cages(services->uplink, own);

    struct cage_reports before = supervisor->announced;
    supervisor->announced = status.cages;
    status.cages = before;
    daemon_status_free(&status);
}

static void feed_watchdog(struct supervisor *supervisor)
{
    double now_s = clock_steady_s(system_clock);
    const char *hung = workers_find_hung(now_s);
    if (hung && !supervisor->hung_thread)
        log_warning("the thread \"%s\" has stopped working", hung);
    supervisor->hung_thread = hung;
    if (!hung && supervisor->feed_every_s > 0 &&
        now_s - supervisor->fed_s >= supervisor->feed_every_s) {
        sd_notify(false, "WATCHDOG=1");
        supervisor->fed_s = now_s;
    }
}

static void look_at_clock(struct supervisor *supervisor)
{
    double shift_s = store_clock_shift_s(supervisor->services->engine->store);
    double step_s = supervisor->clock_shift_s - shift_s;
    if (fabs(step_s) < MIN_CLOCK_STEP_S)
        return;
    supervisor->clock_shift_s = shift_s;
    if (step_s > 0)
        log_warning("the clock jumped forward by %.1f s, because it was set or the computer slept; "
                    "that time is a gap",
                    step_s);
    else
        log_warning("the clock was set back by %.1f s, so those times occur twice; "
                    "calls stay in the trials in which they were made",
                    -step_s);
}

static void look_over(uv_timer_t *timer)
{
    struct supervisor *supervisor = timer->data;
    store_announce_overdue(supervisor->services->engine->store);
    if (!supervisor->is_reloading)
        look_at_cages(supervisor);
    look_at_clock(supervisor);
    feed_watchdog(supervisor);
}

void supervisor_start(struct supervisor *supervisor, const struct services *services)
{
    uint64_t watchdog_us = 0;
    sd_watchdog_enabled(false, &watchdog_us);
    *supervisor =
        (struct supervisor){.services = services,
                            .clock_shift_s = store_clock_shift_s(services->engine->store),
                            .feed_every_s = (double)watchdog_us / 1e6 / FEEDS_PER_WATCHDOG_PERIOD};
    uv_timer_init(services->loop, &supervisor->timer);
    supervisor->timer.data = supervisor;
    uv_timer_start(&supervisor->timer, look_over, 0, EVERY_MS);
}

void supervisor_stop(struct supervisor *supervisor)
{
    uv_close((uv_handle_t *)&supervisor->timer, NULL);
    free(supervisor->announced.items);
}
