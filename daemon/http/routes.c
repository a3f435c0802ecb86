#include "daemon/http/routes.h"

#include "daemon/page/page.h"
#include "proto/metrics.h"

#include <stdlib.h>
#include <string.h>

static const char *const media_types[][2] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static const char *const fixed_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for "
     "'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
    {"X-Accel-Buffering", "no"}, /* or nginx would hold events back */
};

struct body {
    size_t bytes;
    char text[MAX_REQUEST_BYTES];
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
                               const char *media_type, struct MHD_Response *response)
{
    MHD_add_response_header(response, "Content-Type", media_type);
    for (size_t i = 0; i < COUNT_OF(fixed_headers); i++)
        MHD_add_response_header(response, fixed_headers[i][0], fixed_headers[i][1]);
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static struct MHD_Response *of_text(const char *text)
{
    return MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result turn_away(struct MHD_Connection *connection, unsigned status,
                                 const char *why)
{
    return respond(connection, status, "text/plain", of_text(why));
}

static enum MHD_Result send_file(struct MHD_Connection *connection, const char *url)
{
    const struct embedded_file *file =
        embedded_find(page_files, strcmp(url, "/") == 0 ? "index.html" : url + (url[0] == '/'));
    for (size_t i = 0; file && i < COUNT_OF(media_types); i++)
        if (strcmp(strrchr(file->name, '.'), media_types[i][0]) == 0)
            return respond(connection, MHD_HTTP_OK, media_types[i][1], of_text(file->text));
    return turn_away(connection, MHD_HTTP_NOT_FOUND, "There is no such page.\n");
}

static enum MHD_Result send_metrics(struct api *api, struct MHD_Connection *connection)
{
    struct daemon_status status = api_status(api);
    char *text = metrics_text(&status);
    daemon_status_free(&status);
    return respond(connection, MHD_HTTP_OK, "text/plain; version=0.0.4",
                   MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE));
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const char *argument(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

/* An EventSource cannot send headers, so the token may be in the query instead. */
static const char *token_of(struct MHD_Connection *connection)
{
    static const char scheme[] = "Bearer ";
    const char *authorization = header(connection, "Authorization");
    return authorization && strncmp(authorization, scheme, strlen(scheme)) == 0
               ? authorization + strlen(scheme)
               : argument(connection, "token");
}

/* When the headers have come. Returns without a response if a body is to follow. */
static enum MHD_Result begin(struct routes *routes, struct MHD_Connection *connection,
                             const char *url, const char *method, void **state)
{
    if (!auth_admits_site(&routes->auth, header(connection, "Host"), header(connection, "Origin")))
        return turn_away(connection, MHD_HTTP_FORBIDDEN,
                         "Foreign Host or Origin; see http.host.\n");
    bool is_request = strcmp(url, "/request") == 0;
    if (strcmp(method, is_request ? "POST" : "GET") != 0)
        return turn_away(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Wrong method.\n");
    bool is_metrics = strcmp(url, "/metrics") == 0;
    if (!is_request && !is_metrics && strcmp(url, "/events") != 0)
        return send_file(connection, url);
    if (!auth_admits_token(&routes->auth, token_of(connection)))
        return turn_away(connection, MHD_HTTP_UNAUTHORIZED,
                         "Use the link that \"squeakd dashboard\" prints.\n");
    const char *store = header(connection, "Squeakd-Store");
    if (store && strcmp(store, store_id(routes->api->engine->store)) != 0)
        return turn_away(connection, MHD_HTTP_CONFLICT,
                         "This address now serves other results. Reload the page to see those.\n");
    if (is_metrics)
        return send_metrics(routes->api, connection);
    if (!is_request) {
        const char *request = argument(connection, "request");
        request = request ? request : "{\"type\":\"subscribe\"}";
        return respond(connection, MHD_HTTP_OK, "text/event-stream",
                       stream_begin(&routes->streams, routes->api, connection, request,
                                    strlen(request), true));
    }
    const char *length = header(connection, "Content-Length");
    if (length && strtod(length, NULL) > MAX_REQUEST_BYTES)
        return turn_away(connection, MHD_HTTP_CONTENT_TOO_LARGE, "A request may have 64 kB.\n");
    *state = NEW(struct body);
    return MHD_YES;
}

enum MHD_Result routes_answer(void *user, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_bytes, void **state)
{
    (void)version;
    struct routes *routes = user;
    struct body *body = *state;
    if (!body)
        return begin(routes, connection, url, method, state);
    if (!*upload_bytes)
        return respond(connection, MHD_HTTP_OK, "application/json",
                       stream_begin(&routes->streams, routes->api, connection, body->text,
                                    body->bytes, false));
    if (*upload_bytes > sizeof body->text - body->bytes)
        return MHD_NO;
    memcpy(body->text + body->bytes, upload, *upload_bytes);
    body->bytes += *upload_bytes;
    *upload_bytes = 0;
    return MHD_YES;
}

void routes_forget(void *user, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode reason)
{
    (void)user;
    (void)connection;
    (void)reason;
    free(*state);
    *state = NULL;
}
