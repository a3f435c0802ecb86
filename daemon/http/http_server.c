#include "daemon/http/http_server.h"

#include "daemon/http/routes.h"
#include "daemon/system/log.h"

#include <netinet/in.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CONNECTIONS = 64,
    IDLE_TIMEOUT_S = 20,
    BEAT_MS = 2000,
};

struct http_server {
    struct routes routes;
    struct MHD_Daemon *server;
    char *link, *address;
    uv_poll_t readiness;
    uv_timer_t due, beat;
    uv_idle_t pending; /* It is active while the library has work that needs no waiting. */
    int n_open_handles;
};

static void on_due(uv_timer_t *timer);
static void on_pending(uv_idle_t *idle);

/* Each run sends only a few kilobytes of a response. An idle handle has it run again at once, and
 * still lets the loop serve all else in between, which a timer of 0 would not. */
static void run_server(struct http_server *http)
{
    uv_idle_stop(&http->pending);
    MHD_run(http->server);
    MHD_UNSIGNED_LONG_LONG wait_ms;
    if (MHD_get_timeout(http->server, &wait_ms) != MHD_YES)
        return;
    if (wait_ms)
        uv_timer_start(&http->due, on_due, wait_ms, 0);
    else
        uv_idle_start(&http->pending, on_pending);
}

static void on_pending(uv_idle_t *idle)
{
    run_server(idle->data);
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
    streams_beat(&((struct http_server *)timer->data)->routes.streams);
}

static void on_resumed(struct streams *streams)
{
    struct http_server *http =
        (struct http_server *)((char *)streams - offsetof(struct http_server, routes.streams));
    uv_idle_start(&http->pending, on_pending);
}

static struct MHD_Daemon *listen_on(struct http_server *http, struct sockaddr_storage *address)
{
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME |
                     (address->ss_family == AF_INET6 ? MHD_USE_IPv6 : 0);
    return MHD_start_daemon(flags, 0, NULL, NULL, routes_answer, &http->routes,
                            MHD_OPTION_SOCK_ADDR, address, MHD_OPTION_NOTIFY_COMPLETED,
                            routes_forget, NULL, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
                            MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, MHD_OPTION_END);
}

static void make_link(struct http_server *http, const struct sockaddr_storage *address)
{
    struct auth *auth = &http->routes.auth;
    char name[INET6_ADDRSTRLEN];
    uv_ip_name((const struct sockaddr *)address, name, sizeof name);
    bool is_any = strcmp(name, "0.0.0.0") == 0 || strcmp(name, "::") == 0;
    snprintf(auth->own_address, sizeof auth->own_address,
             address->ss_family == AF_INET6 && !is_any ? "[%s]" : "%s",
             is_any ? "localhost" : name);
    unsigned port = MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_BIND_PORT)->port;
    http->link = memory_format("http://%s:%u/#token=%s", auth->own_address, port, auth->token);
    http->address = memory_format(address->ss_family == AF_INET6 ? "[%s]:%u" : "%s:%u", name, port);
    log_info("dashboard on %s:%u; \"squeakd dashboard\" prints its link", auth->own_address, port);
}

bool http_server_start(struct api *api, struct http_server **started, struct error *error)
{
    const struct config *config = api->engine->config;
    struct sockaddr_storage address;
    *started = NULL;
    if (!config_http_address(config, &address, error) || !address.ss_family)
        return !address.ss_family;
    struct http_server *http = NEW(struct http_server);
    http->routes = (struct routes){
        .api = api, .auth = {.other_host = config->http_host}, .streams = {.resumed = on_resumed}};
    bool has_token = auth_load_token(&http->routes.auth, config->state_dir, error);
    for (int attempt = 0; has_token && attempt < 2 && !http->server; attempt++) {
        http->server = listen_on(http, &address);
        ((struct sockaddr_in *)&address)->sin_port =
            0; /* any free one; IPv6 has it in the same place */
    }
    if (!http->server) {
        free(http);
        return has_token && error_set(error, "cannot listen on %.100s", config->http_listen);
    }
    make_link(http, &address);

    uv_poll_init(api->loop, &http->readiness,
                 MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(api->loop, &http->due);
    uv_timer_init(api->loop, &http->beat);
    uv_idle_init(api->loop, &http->pending);
    http->readiness.data = http->due.data = http->beat.data = http->pending.data = http;
    http->n_open_handles = 4;
    uv_poll_start(&http->readiness, UV_READABLE, on_ready);
    uv_timer_start(&http->beat, on_beat, BEAT_MS, BEAT_MS);
    *started = http;
    return true;
}

static void on_closed(uv_handle_t *handle)
{
    struct http_server *http = handle->data;
    if (--http->n_open_handles)
        return;
    free(http->link);
    free(http->address);
    free(http);
}

void http_server_stop(struct http_server *http)
{
    if (!http)
        return;
    streams_end(&http->routes.streams);
    downloads_end(http->routes.downloads);
    MHD_run(http->server);
    uv_close((uv_handle_t *)&http->readiness, on_closed);
    uv_close((uv_handle_t *)&http->due, on_closed);
    uv_close((uv_handle_t *)&http->beat, on_closed);
    MHD_stop_daemon(http->server);
    uv_close((uv_handle_t *)&http->pending, on_closed);
}

const char *http_server_link(const struct http_server *http)
{
    return http->link;
}

void http_server_address(const struct http_server *http, char *text, size_t bytes)
{
    snprintf(text, bytes, "%s", http->address);
}
