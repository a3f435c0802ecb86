#include "daemon/app/daemon.h"

#include "config/settings.h"
#include "daemon/app/supervisor.h"
#include "daemon/http/http_server.h"
#include "daemon/mqtt/uplink.h"
#include "daemon/socket/connection.h"
#include "daemon/socket/socket.h"
#include "daemon/system/clock.h"
#include "daemon/system/log.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum {
    MAX_STOP_MS = 20000,
    DRAIN_CHECK_MS = 10,
    MAX_DRAIN_CHECKS = 100,
};
static const int handled_signals[] = {SIGTERM, SIGINT, SIGHUP};

struct daemon {
    const struct daemon_plan *plan;
    uv_loop_t loop;
    struct services services;
    struct socket_claim claim;
    uv_pipe_t server;
    struct connections connections;
    struct http_server *http; /* may be NULL */
    struct supervisor supervisor;
    uv_signal_t signals[COUNT_OF(handled_signals)];

    /* Reloading and stopping wait for threads and the disk, so they are done off the loop, one
     * after the other. */
    uv_work_t change;
    bool is_changing, wants_reload, wants_stop;
    uv_timer_t stop_timer;
    int n_drain_checks;
};

static void on_connection(uv_stream_t *server, int status)
{
    struct daemon *daemon = server->data;
    if (status == 0)
        connections_accept(&daemon->connections, server, &daemon->services);
}

static void reload(uv_work_t *work)
{
    struct daemon *daemon = work->data;
    const struct daemon_plan *plan = daemon->plan;
    struct error error;
    struct config *config = plan->reload(plan->user, &error);
    if (!config) {
        log_error("nothing was changed: %s", error.message);
        return;
    }
    const struct section *differing = config_first_difference(plan->config, config);
    if (differing)
        log_warning("changes to [%s] take effect at the next start", differing->name);
    if (cage_set_apply(daemon->services.cage_set, config, &error))
        log_info("reloaded the configuration");
    else
        log_error("%s", error.message);
    config_destroy(config);
}

static void stop_cages(uv_work_t *work)
{
    struct daemon *daemon = work->data;
    struct error error;
    cage_set_apply(daemon->services.cage_set, &(struct config){0}, &error);
    store_flush(daemon->services.engine->store, &error);
}

static void check_drained(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    if (daemon->connections.count && ++daemon->n_drain_checks < MAX_DRAIN_CHECKS)
        return;
    connections_close(&daemon->connections);
    uv_close((uv_handle_t *)timer, NULL);
}

/* Subscribers get the last calls before they are closed. */
static void after_stop(uv_work_t *work, int status)
{
    (void)status;
    struct daemon *daemon = work->data;
    bus_close(daemon->services.bus);
    daemon->services.dashboard_link = NULL;
    http_server_stop(daemon->http);
    connections_drain(&daemon->connections);
    uv_timer_start(&daemon->stop_timer, check_drained, 0, DRAIN_CHECK_MS);
}

static void begin_change(struct daemon *daemon);

static void after_reload(uv_work_t *work, int status)
{
    (void)status;
    struct daemon *daemon = work->data;
    daemon->is_changing = false;
    daemon->supervisor.reloading_since_s = 0;
    if (!daemon->wants_stop)
        sd_notify(false, "READY=1");
    begin_change(daemon);
}

static void begin_change(struct daemon *daemon)
{
    if (daemon->is_changing || (!daemon->wants_stop && !daemon->wants_reload))
        return;
    daemon->is_changing = true;
    daemon->wants_reload = false;
    daemon->change.data = daemon;
    if (daemon->wants_stop) {
        uv_queue_work(&daemon->loop, &daemon->change, stop_cages, after_stop);
        return;
    }
    sd_notify(false, "RELOADING=1");
    daemon->supervisor.reloading_since_s = clock_steady_s(system_clock);
    uv_queue_work(&daemon->loop, &daemon->change, reload, after_reload);
}

/* PortAudio can hang for ever on a device that lost power. */
static void give_up(uv_timer_t *timer)
{
    (void)timer;
    log_error("a thread did not stop in time");
    _exit(1);
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct daemon *daemon = handle->data;
    if (daemon->wants_stop)
        return;
    if (number == SIGHUP && daemon->plan->reload) {
        daemon->wants_reload = true;
    } else {
        sd_notify(false, "STOPPING=1");
        daemon->wants_stop = true;
        daemon->services.engine->is_stopping = true;
        supervisor_stop(&daemon->supervisor);
        uv_close((uv_handle_t *)&daemon->server, NULL);
        uv_timer_start(&daemon->stop_timer, give_up, MAX_STOP_MS, 0);
    }
    begin_change(daemon);
}

/* They do not keep the loop alive, and stay until the end, so that a second one kills nothing. */
static void catch_signals(struct daemon *daemon)
{
    for (size_t i = 0; i < COUNT_OF(handled_signals); i++) {
        uv_signal_init(&daemon->loop, &daemon->signals[i]);
        daemon->signals[i].data = daemon;
        uv_signal_start(&daemon->signals[i], on_signal, handled_signals[i]);
        uv_unref((uv_handle_t *)&daemon->signals[i]);
    }
}

static bool start(struct daemon *daemon, struct error *error)
{
    const struct config *config = daemon->plan->config;
    struct services *services = &daemon->services;
    if (!socket_claim(&daemon->claim, config->socket, error))
        return false;
    services->engine = engine_open(config, config->state_dir, NULL, PACE_LIVE,
                                   bus_event_sink(services->bus), error);
    if (!services->engine)
        return false;
    bus_set_last_seq(services->bus, store_status(services->engine->store).last_seq);
    services->cage_set = cage_set_create(services->engine);
    if (!cage_set_apply(services->cage_set, config, error))
        return false;

    if (config_is_hub(config) && !(services->ingest = ingest_open(services->engine, error)))
        return false;
    if (config->mqtt.broker[0] && !(services->uplink = uplink_start(services, error)))
        return false;

    /* The cages matter more than the page. */
    if (!http_server_start(services, &daemon->http, error))
        log_warning("there is no dashboard: %s", error->message);
    services->dashboard_link = daemon->http ? http_server_link(daemon->http) : NULL;
    if (daemon->http && daemon->plan->prints_link) {
        printf("%s\n", services->dashboard_link);
        fflush(stdout);
    }

    uv_pipe_init(&daemon->loop, &daemon->server, 0);
    daemon->server.data = daemon;
    uv_pipe_open(&daemon->server, daemon->claim.fd);
    uv_listen((uv_stream_t *)&daemon->server, SOMAXCONN, on_connection);
    uv_timer_init(&daemon->loop, &daemon->stop_timer);
    daemon->stop_timer.data = daemon;
    supervisor_start(&daemon->supervisor, services);
    log_info("squeakd %s: socket %s, state in %s", SQUEAKD_VERSION, config->socket,
             config->state_dir);
    sd_notify(false, "READY=1");
    return true;
}

bool daemon_run(const struct daemon_plan *plan, struct error *error)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then a full disk like any other */
    umask(umask(0) | 0007);   /* what is heard in the room is not for every user */
    struct daemon *daemon = NEW(struct daemon);
    daemon->plan = plan;
    uv_loop_init(&daemon->loop);
    struct services *services = &daemon->services;
    *services = (struct services){.loop = &daemon->loop, .bus = bus_create(&daemon->loop)};
    if (plan->listener)
        bus_add(services->bus, plan->listener);
    catch_signals(daemon);

    bool has_started = start(daemon, error);
    if (!has_started)
        bus_close(services->bus);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);

    uplink_stop(services->uplink);
    ingest_close(services->ingest);
    cage_set_destroy(services->cage_set);
    bool is_saved = engine_close(services->engine, has_started ? error : &(struct error){0});
    socket_release(&daemon->claim);
    for (size_t i = 0; i < COUNT_OF(handled_signals); i++)
        uv_close((uv_handle_t *)&daemon->signals[i], NULL);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    uv_loop_close(&daemon->loop);
    bus_destroy(services->bus);
    free(daemon);
    return has_started && is_saved;
}
