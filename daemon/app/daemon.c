#include "daemon/app/daemon.h"

#include "config/settings.h"
#include "daemon/app/signals.h"
#include "daemon/app/supervisor.h"
#include "daemon/http/http_server.h"
#include "daemon/socket/connection.h"
#include "daemon/socket/socket.h"
#include "daemon/system/log.h"
#include "daemon/system/systemd.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DRAIN_CHECK_MS = 10,
    MAX_DRAIN_CHECKS = 100,
};
static const double max_reload_s = 60;

/* How far the daemon has got, for when a stop runs out of time. */
enum phase {
    PHASE_STARTING,
    PHASE_LISTENING,
    PHASE_SAVING,
    PHASE_SAVED,
};

struct daemon {
    const struct daemon_plan *plan;
    uv_loop_t loop;
    struct services services;
    struct api api;
    struct socket_claim claim;
    uv_pipe_t server;
    struct connections connections;
    struct http_server *http; /* may be NULL */
    struct supervisor supervisor;

    /* Set by the thread that takes signals. */
    uv_async_t signalled;
    atomic_bool wants_reload, wants_stop;
    _Atomic enum phase phase;

    /* Reloading and stopping wait for threads and the disk, so they are done off the loop. */
    struct task_queue *control;
    struct task change;
    bool is_changing, is_stopping;
    uv_timer_t drain_timer;
    int n_drain_checks;
};

static struct daemon *daemon_of(struct task *change)
{
    return (struct daemon *)((char *)change - offsetof(struct daemon, change));
}

static void reload(struct task *task)
{
    struct daemon *daemon = daemon_of(task);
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

static void begin_change(struct daemon *daemon);

static void after_reload(struct task *task)
{
    struct daemon *daemon = daemon_of(task);
    daemon->is_changing = daemon->supervisor.is_reloading = false;
    if (!daemon->is_stopping)
        sd_notify(false, "READY=1");
    begin_change(daemon);
}

static void stop_cages(struct task *task)
{
    struct daemon *daemon = daemon_of(task);
    struct error error;
    cage_set_apply(daemon->services.cage_set, &(struct config){0}, &error);
    daemon->phase = PHASE_SAVING;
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

/* Subscribers get the last calls before they are closed. The loop then runs out. */
static void after_cages_stopped(struct task *task)
{
    struct daemon *daemon = daemon_of(task);
    bus_close(daemon->services.bus);
    daemon->services.dashboard_link = NULL;
    http_server_stop(daemon->http);
    connections_drain(&daemon->connections);
    uv_timer_init(&daemon->loop, &daemon->drain_timer);
    daemon->drain_timer.data = daemon;
    uv_timer_start(&daemon->drain_timer, check_drained, 0, DRAIN_CHECK_MS);
}

/* One change at a time. A stop is the last. */
static void begin_change(struct daemon *daemon)
{
    if (daemon->is_changing)
        return;
    if (daemon->is_stopping) {
        daemon->change = (struct task){.run = stop_cages, .done = after_cages_stopped};
    } else if (atomic_exchange(&daemon->wants_reload, false)) {
        sd_notify(false, "RELOADING=1");
        daemon->supervisor.is_reloading = true;
        daemon->change = (struct task){.run = reload, .done = after_reload};
    } else {
        return;
    }
    daemon->is_changing = true;
    task_queue_add(daemon->control, &daemon->change);
}

static void on_signalled(uv_async_t *signalled)
{
    struct daemon *daemon = signalled->data;
    if (daemon->phase == PHASE_STARTING) /* and so it has failed to */
        return;
    if (daemon->wants_stop && !daemon->is_stopping) {
        daemon->is_stopping = true;
        sd_notify(false, "STOPPING=1");
        api_stop(&daemon->api);
        notifier_ask_to_stop(daemon->services.notifier);
        supervisor_stop(&daemon->supervisor);
        uv_close((uv_handle_t *)&daemon->server, NULL);
    }
    begin_change(daemon);
}

static void ask_to_reload(void *user)
{
    struct daemon *daemon = user;
    daemon->wants_reload = true;
    uv_async_send(&daemon->signalled);
}

static void ask_to_stop(void *user)
{
    struct daemon *daemon = user;
    daemon->wants_stop = true;
    uv_async_send(&daemon->signalled);
}

static int give_up(void *user)
{
    static const char *const causes[] = {
        [PHASE_STARTING] = "it was still starting; nothing that was stored is lost",
        /* PortAudio can hang for ever on a device that has lost power. */
        [PHASE_LISTENING] = "a cage did not stop, so its last calls may be lost",
        [PHASE_SAVING] = "the disk did not answer, so whatever was not yet saved is lost",
    };
    const struct daemon *daemon = user;
    enum phase phase = daemon->phase;
    if (phase == PHASE_SAVED) {
        log_info("stopped without waiting any longer; every call is saved");
        return EXIT_SUCCESS;
    }
    log_error("stopped without waiting any longer: %s", causes[phase]);
    return EXIT_FAILURE;
}

static void on_connection(uv_stream_t *server, int status)
{
    struct daemon *daemon = server->data;
    if (status == 0)
        connections_accept(&daemon->connections, server, &daemon->api);
}

static void gather_status(void *daemon, struct daemon_status *status)
{
    services_gather_status(&((struct daemon *)daemon)->services, status);
}

static bool start_listening(struct services *services, const struct daemon_plan *plan,
                            struct error *error)
{
    const struct config *config = plan->config;
    services->engine = engine_open(config,
                                   (struct engine_options){.folder = config->state_dir,
                                                           .mode = ENGINE_LIVE,
                                                           .clock = system_clock,
                                                           .sink = bus_sink(services->bus),
                                                           .is_read_only = plan->is_read_only,
                                                           .keeps_table = plan->serves_results},
                                   error);
    if (!services->engine)
        return false;
    bus_set_last_seq(services->bus, store_status(services->engine->store).last_seq);
    /* Only a daemon of real cages has a configuration to reload. The demo and a folder's dashboard
     * neither post, nor change what the store says was posted. */
    if (plan->reload &&
        !notifier_start(config, services->engine->store, services->bus, &services->notifier, error))
        return false;
    /* Before any cage has a call for the learner, which a hub may have to hold. */
    if (config_is_hub(config) && !(services->hub = hub_open(services->engine, error)))
        return false;
    services->cage_set = cage_set_create(services->engine);
    if (!cage_set_apply(services->cage_set, config, error))
        return false;
    if (config->mqtt.broker[0])
        services->uplink =
            uplink_start(services->engine, services->bus, hub_for_uplink(services->hub),
                         services_own_cages(services), error);
    return !config->mqtt.broker[0] || services->uplink;
}

static void start_serving(struct daemon *daemon)
{
    struct services *services = &daemon->services;
    daemon->api = (struct api){.loop = &daemon->loop,
                               .bus = services->bus,
                               .engine = services->engine,
                               .gather_status = gather_status,
                               .serve_next_result = ask_to_stop,
                               .user = daemon};
    struct handover *handover = daemon->plan->handover;
    if (handover) {
        daemon->api.last_job = handover->job;
        handover->job = NULL;
    }
    api_start(&daemon->api);

    /* The cages matter more than the page. */
    struct error error;
    if (!http_server_start(&daemon->api, &daemon->http, &error))
        log_warning("there is no dashboard: %s", error.message);
    services->dashboard_link = daemon->http ? http_server_link(daemon->http) : NULL;
    if (daemon->http && handover)
        http_server_address(daemon->http, handover->http_listen, sizeof handover->http_listen);
    if (daemon->http && daemon->plan->show_link)
        daemon->plan->show_link(services->dashboard_link);

    uv_pipe_init(&daemon->loop, &daemon->server, 0);
    daemon->server.data = daemon;
    uv_pipe_open(&daemon->server, daemon->claim.fd);
    uv_listen((uv_stream_t *)&daemon->server, SOMAXCONN, on_connection);
}

static bool start(struct daemon *daemon, struct error *error)
{
    const struct config *config = daemon->plan->config;
    if (!socket_claim(&daemon->claim, config->socket, error) ||
        !start_listening(&daemon->services, daemon->plan, error))
        return false;
    start_serving(daemon);
    daemon->control = task_queue_create(
        &daemon->loop,
        (struct task_queue_options){.name = "control", .n_threads = 1, .max_task_s = max_reload_s});
    supervisor_start(&daemon->supervisor, &daemon->services);
    daemon->phase = PHASE_LISTENING;
    log_info("squeakd %s: socket %s, state in %s", SQUEAKD_VERSION, config->socket,
             config->state_dir);
    sd_notify(false, "READY=1");
    return true;
}

/* After the loop has ended. Returns whether all was saved. */
static bool stop_services(struct daemon *daemon, struct error *error)
{
    struct services *services = &daemon->services;
    notifier_stop(services->notifier);
    uplink_stop(services->uplink);
    hub_close(services->hub);
    cage_set_destroy(services->cage_set);
    if (services->engine && engine_save_all(services->engine, error))
        daemon->phase = PHASE_SAVED;
    bool is_saved = engine_close(services->engine, error);
    socket_release(&daemon->claim);
    return is_saved;
}

static struct daemon *create(const struct daemon_plan *plan)
{
    struct daemon *daemon = NEW(struct daemon);
    daemon->plan = plan;
    uv_loop_init(&daemon->loop);
    daemon->services = (struct services){.loop = &daemon->loop, .bus = bus_create(&daemon->loop)};
    if (plan->listener)
        bus_add(daemon->services.bus, plan->listener);
    uv_async_init(&daemon->loop, &daemon->signalled, on_signalled);
    uv_unref((uv_handle_t *)&daemon->signalled);
    daemon->signalled.data = daemon;
    signals_catch((struct signal_listener){.reload = plan->reload ? ask_to_reload : NULL,
                                           .stop = ask_to_stop,
                                           .give_up = give_up,
                                           .user = daemon});
    return daemon;
}

static void destroy(struct daemon *daemon)
{
    signals_release();
    uv_close((uv_handle_t *)&daemon->signalled, NULL);
    task_queue_close(daemon->control);
    if (daemon->api.loop)
        api_close(&daemon->api);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    uv_loop_close(&daemon->loop);
    bus_destroy(daemon->services.bus);
    if (daemon->api.replacing_job)
        daemon->plan->handover->job = daemon->api.replacing_job;
    free(daemon->api.last_job);
    free(daemon);
}

bool daemon_run(const struct daemon_plan *plan, struct error *error)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then a full disk like any other */
    umask(umask(0) | 0007);   /* what is heard in the room is not for every user */
    log_start_queue();
    struct daemon *daemon = create(plan);
    bool has_started = start(daemon, error);
    if (!has_started)
        bus_close(daemon->services.bus);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    bool is_saved = stop_services(daemon, has_started ? error : &(struct error){0});
    destroy(daemon);
    return has_started && is_saved;
}
