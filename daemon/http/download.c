#include "daemon/http/download.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct download {
    struct download **all, *next;
    struct streams *streams;
    const struct download_kind *kind;
    struct MHD_Connection *connection; /* It is NULL once that has ended. */
    bool is_suspended;
    struct api_work *work; /* It is NULL once the job has ended. */
    int fd;
    unsigned status;
    struct error error;
};

static void resume(struct download *download)
{
    if (!download->is_suspended)
        return;
    download->is_suspended = false;
    MHD_resume_connection(download->connection);
    if (!download->streams->is_ending)
        download->streams->resumed(download->streams);
}

static void free_if_unused(struct download *download)
{
    if (download->work || download->connection)
        return;
    if (download->fd >= 0)
        close(download->fd);
    free(download);
}

static void on_answered(void *user, struct message *message)
{
    struct download *download = user;
    cJSON *reply = cJSON_Parse(message->text);
    message_release(message);
    const char *code = json_text(reply, "code");
    if (code)
        error_write(&download->error, "%s", json_text(reply, "message"));
    else
        download->fd = (int)json_number(reply, "fd");
    download->status = code && strcmp(code, "bad_field") == 0   ? MHD_HTTP_BAD_REQUEST
                       : code && strcmp(code, "cancelled") == 0 ? MHD_HTTP_CONFLICT
                                                                : MHD_HTTP_INTERNAL_SERVER_ERROR;
    cJSON_Delete(reply);
    download->work = NULL;
    resume(download);
    free_if_unused(download);
}

/* The server does not watch a suspended connection, so this looks whether the client has left. */
static void on_waiting(void *user)
{
    struct download *download = user;
    if (!download->is_suspended)
        return;
    struct pollfd socket = {
        .fd = MHD_get_connection_info(download->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
                  ->connect_fd,
        .events = POLLRDHUP};
    if (poll(&socket, 1, 0) > 0)
        api_cancel_work(download->work);
}

struct option_reading {
    cJSON *download;
    struct error *error;
    bool is_valid;
};

static enum MHD_Result read_option(void *user, enum MHD_ValueKind kind, const char *name,
                                   const char *value)
{
    (void)kind;
    struct option_reading *reading = user;
    reading->is_valid = !name[0] || strcmp(name, "token") == 0 ||
                        download_add_option(reading->download, name, value, reading->error);
    return reading->is_valid ? MHD_YES : MHD_NO;
}

struct download *download_start(struct download **all, struct streams *streams, struct api *api,
                                struct MHD_Connection *connection, const struct download_kind *kind,
                                struct error *error)
{
    struct option_reading reading = {download_begin(kind), error, true};
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, read_option, &reading);
    if (!reading.is_valid) {
        cJSON_Delete(reading.download);
        return NULL;
    }
    struct download *download = NEW(struct download);
    *download = (struct download){.all = all,
                                  .next = *all,
                                  .streams = streams,
                                  .kind = kind,
                                  .connection = connection,
                                  .is_suspended = true,
                                  .work = NEW(struct api_work),
                                  .fd = -1,
                                  .status = MHD_HTTP_SERVICE_UNAVAILABLE,
                                  .error = {"the daemon is stopping"}};
    *all = download;
    struct api_work *work = download->work;
    work->request.type = REQUEST_DOWNLOAD;
    work->request.download = reading.download;
    work->answered = on_answered;
    work->waiting = on_waiting;
    work->user = download;
    api_add_work(api, work);
    MHD_suspend_connection(connection);
    return download;
}

int download_take_file(struct download *download, unsigned *status, struct error *error)
{
    int fd = download->fd;
    download->fd = -1;
    *status = download->status;
    *error = download->error;
    return fd;
}

void download_release(struct download *download)
{
    if (!download)
        return;
    struct download **link = download->all;
    while (*link != download)
        link = &(*link)->next;
    *link = download->next;
    download->connection = NULL;
    free_if_unused(download);
}

void downloads_end(struct download *all)
{
    for (struct download *download = all; download; download = download->next)
        resume(download);
}
