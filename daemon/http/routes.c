#include "daemon/http/routes.h"

#include "daemon/page/page.h"
#include "proto/metrics.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* A request that is not answered at once has its body so far, or its download. */
struct body {
    struct download *download;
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

static enum MHD_Result explain(struct MHD_Connection *connection, unsigned status,
                               const struct error *error)
{
    char *text = memory_format("%s\n", error->message);
    utf8_repair(text);
    return respond(connection, status, "text/plain; charset=utf-8",
                   MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE));
}

/* Takes over the open file. A browser saves it, and so runs no script of it as this site's. */
static enum MHD_Result send_attachment(struct MHD_Connection *connection, int fd, const char *path,
                                       const char *media_type)
{
    struct MHD_Response *response =
        MHD_create_response_from_fd64((uint64_t)lseek(fd, 0, SEEK_END), fd);
    char *disposition = memory_format("attachment; filename=\"%s\"", basename(path));
    MHD_add_response_header(response, "Content-Disposition", disposition);
    free(disposition);
    return respond(connection, MHD_HTTP_OK, media_type, response);
}

static enum MHD_Result send_model(struct api *api, struct MHD_Connection *connection)
{
    char *path = memory_format("%s/" TRAINED_MODEL_FILE, store_folder(api->engine->store));
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    return fd < 0 ? turn_away(connection, MHD_HTTP_NOT_FOUND, "No model has been trained here.\n")
                  : send_attachment(connection, fd, TRAINED_MODEL_FILE, "application/json");
}

static enum MHD_Result begin_download(struct routes *routes, struct MHD_Connection *connection,
                                      const struct download_kind *kind, void **state)
{
    struct error error;
    struct download *download =
        download_start(&routes->downloads, &routes->streams, routes->api, connection, kind, &error);
    if (!download)
        return explain(connection, MHD_HTTP_BAD_REQUEST, &error);
    struct body *body = *state = NEW(struct body);
    body->download = download;
    return MHD_YES;
}

static enum MHD_Result send_download(struct MHD_Connection *connection, struct download *download,
                                     const struct download_kind *kind)
{
    unsigned status;
    struct error error;
    int fd = download_take_file(download, &status, &error);
    return fd < 0 ? explain(connection, status, &error)
                  : send_attachment(connection, fd, kind->file, kind->media_type);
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
    bool is_model = strcmp(url, "/model") == 0;
    const struct download_kind *download = download_kind_at(url);
    if (!is_request && !is_metrics && !is_model && !download && strcmp(url, "/events") != 0)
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
    if (is_model)
        return send_model(routes->api, connection);
    if (download)
        return begin_download(routes, connection, download, state);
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
    if (body->download)
        return *upload_bytes ? MHD_NO
                             : send_download(connection, body->download, download_kind_at(url));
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
    struct body *body = *state;
    download_release(body ? body->download : NULL);
    free(body);
    *state = NULL;
}
