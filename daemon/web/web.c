#include "daemon/web/web.h"

#include "daemon/system/log.h"
#include "daemon/web/routes.h"

#include <netinet/in.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CONNECTIONS = 64,
    IDLE_TIMEOUT_S = 20,
    BEAT_MS = 2000,
};

struct web {
    struct routes routes;
    struct MHD_Daemon *server;
    char *link;
    uv_poll_t readiness;
    uv_timer_t due, beat;
    int n_open_handles;
    bool has_resumed;
};

static void on_due(uv_timer_t *timer);

static void run_server(struct web *web)
{
    web->has_resumed = false;
    MHD_run(web->server);
    MHD_UNSIGNED_LONG_LONG wait_ms;
    if (!web->has_resumed && MHD_get_timeout(web->server, &wait_ms) == MHD_YES)
        uv_timer_start(&web->due, on_due, wait_ms ? wait_ms : 1, 0);
}

static void on_due(uv_timer_t *timer)
{
    run_server(timer->data);
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    run_server(poll->data);
}

static void on_beat(uv_timer_t *timer)
{
    exchanges_beat(&((struct web *)timer->data)->routes.exchanges);
}

/* A millisecond ahead, since libuv would run a timer of 0 again without turning to anything else.
 */
static void on_resumed(struct exchanges *exchanges)
{
    struct web *web = (struct web *)((char *)exchanges - offsetof(struct web, routes.exchanges));
    if (!web->has_resumed)
        uv_timer_start(&web->due, on_due, 1, 0);
    web->has_resumed = true;
}

static struct MHD_Daemon *listen_on(struct web *web, struct sockaddr_storage *address)
{
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME |
                     (address->ss_family == AF_INET6 ? MHD_USE_IPv6 : 0);
    return MHD_start_daemon(flags, 0, NULL, NULL, routes_answer, &web->routes, MHD_OPTION_SOCK_ADDR,
                            address, MHD_OPTION_NOTIFY_COMPLETED, routes_forget, NULL,
                            MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
                            MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, MHD_OPTION_END);
}

static void make_link(struct web *web, const struct sockaddr_storage *address)
{
    struct guard *guard = &web->routes.guard;
    char name[INET6_ADDRSTRLEN];
    uv_ip_name((const struct sockaddr *)address, name, sizeof name);
    bool is_any = strcmp(name, "0.0.0.0") == 0 || strcmp(name, "::") == 0;
    snprintf(guard->own_address, sizeof guard->own_address,
             address->ss_family == AF_INET6 && !is_any ? "[%s]" : "%s",
             is_any ? "localhost" : name);
    unsigned port = MHD_get_daemon_info(web->server, MHD_DAEMON_INFO_BIND_PORT)->port;
    web->link = memory_format("http://%s:%u/#token=%s", guard->own_address, port, guard->token);
    log_info("dashboard on %s:%u; \"squeakd dashboard\" prints its link", guard->own_address, port);
}

bool web_start(const struct services *services, struct web **started, struct error *error)
{
    const struct config *config = services->pipeline->config;
    struct sockaddr_storage address;
    *started = NULL;
    if (!config_http_address(config, &address, error) || !address.ss_family)
        return !address.ss_family;
    struct web *web = NEW(struct web);
    web->routes = (struct routes){.services = services,
                                  .guard = {.other_host = config->http_host},
                                  .exchanges = {.resumed = on_resumed}};
    bool has_token = guard_load_token(&web->routes.guard, config->state_dir, error);
    for (int attempt = 0; has_token && attempt < 2 && !web->server; attempt++) {
        web->server = listen_on(web, &address);
        ((struct sockaddr_in *)&address)->sin_port =
            0; /* any free one; IPv6 has it in the same place */
    }
    if (!web->server) {
        free(web);
        return has_token && error_set(error, "cannot listen on %.100s", config->http_listen);
    }
    make_link(web, &address);

    uv_poll_init(services->loop, &web->readiness,
                 MHD_get_daemon_info(web->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(services->loop, &web->due);
    uv_timer_init(services->loop, &web->beat);
    web->readiness.data = web->due.data = web->beat.data = web;
    web->n_open_handles = 3;
    uv_poll_start(&web->readiness, UV_READABLE, on_ready);
    uv_timer_start(&web->beat, on_beat, BEAT_MS, BEAT_MS);
    *started = web;
    return true;
}

static void on_closed(uv_handle_t *handle)
{
    struct web *web = handle->data;
    if (--web->n_open_handles)
        return;
    free(web->link);
    free(web);
}

void web_stop(struct web *web)
{
    if (!web)
        return;
    exchanges_end(&web->routes.exchanges);
    MHD_run(web->server);
    uv_close((uv_handle_t *)&web->readiness, on_closed);
    uv_close((uv_handle_t *)&web->due, on_closed);
    uv_close((uv_handle_t *)&web->beat, on_closed);
    MHD_stop_daemon(web->server);
}

const char *web_link(const struct web *web)
{
    return web->link;
}
