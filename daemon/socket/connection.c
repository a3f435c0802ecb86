#include "daemon/socket/connection.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CLIENTS = 256,
    MAX_BATCH_MESSAGES = 64,
    MAX_BATCH_BYTES = 65536,
    READ_BYTES = 4096,
};

struct connection {
    uv_pipe_t pipe;
    struct connections *owner;
    struct connection *next;
    struct session *session;

    char input[MAX_REQUEST_BYTES + READ_BYTES];
    size_t n_input, n_searched;
    bool is_reading, has_input_ended, is_draining, is_serving;

    /* One write at a time: what waits stays in the session, where newer state can replace it. */
    uv_write_t write;
    struct message *sending[MAX_BATCH_MESSAGES];
    size_t n_sending;
};

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    struct connection **link = &connection->owner->first;
    while (*link != connection)
        link = &(*link)->next;
    *link = connection->next;
    session_destroy(connection->session);
    free(connection);
}

static bool is_closing(const struct connection *connection)
{
    return uv_is_closing((const uv_handle_t *)&connection->pipe);
}

static void close_connection(struct connection *connection)
{
    if (is_closing(connection))
        return;
    connection->owner->count--;
    uv_close((uv_handle_t *)&connection->pipe, on_closed);
}

static void serve(void *user);

static void release_batch(struct connection *connection)
{
    while (connection->n_sending)
        message_release(connection->sending[--connection->n_sending]);
}

static void on_written(uv_write_t *write, int status)
{
    struct connection *connection = write->handle->data;
    release_batch(connection);
    if (status < 0)
        close_connection(connection);
    serve(connection);
}

static void send_batch(struct connection *connection)
{
    uv_buf_t buffers[2 * MAX_BATCH_MESSAGES];
    size_t n = 0;
    for (size_t bytes = 0; n < MAX_BATCH_MESSAGES && bytes < MAX_BATCH_BYTES; n++) {
        struct message *message = connection->sending[n] = session_next(connection->session);
        if (!message)
            break;
        buffers[2 * n] = uv_buf_init(message->text, (unsigned)message->bytes);
        buffers[2 * n + 1] = uv_buf_init("\n", 1);
        bytes += message->bytes;
    }
    connection->n_sending = n;
    if (n && uv_write(&connection->write, (uv_stream_t *)&connection->pipe, buffers,
                      (unsigned)(2 * n), on_written) < 0) {
        release_batch(connection);
        close_connection(connection);
    }
}

static void take_lines(struct connection *connection)
{
    char *start = connection->input;
    char *end = start + connection->n_input;
    char *search = start + connection->n_searched;
    while (session_can_take(connection->session) && start < end) {
        char *stop = memchr(search, '\n', (size_t)(end - search));
        if ((stop ? stop : end) - start > MAX_REQUEST_BYTES) {
            struct refusal refusal;
            (void)refuse(&refusal, "too_long", "a line may have %d bytes", MAX_REQUEST_BYTES);
            session_fail(connection->session, &refusal);
            break;
        }
        search = stop ? stop + 1 : end;
        if (!stop && !connection->has_input_ended)
            break;
        size_t bytes = (size_t)((stop ? stop : end) - start);
        if (bytes > (*start == '\r'))
            session_take(connection->session, start, bytes);
        start = search;
    }
    connection->n_searched = (size_t)(search - start);
    connection->n_input = (size_t)(end - start);
    memmove(connection->input, start, connection->n_input);
}

static void offer_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    struct connection *connection = handle->data;
    *buffer = uv_buf_init(connection->input + connection->n_input, READ_BYTES);
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer)
{
    (void)buffer;
    struct connection *connection = stream->data;
    if (count >= 0)
        connection->n_input += (size_t)count;
    else
        connection->has_input_ended = true;
    serve(connection);
}

/* A client that has only finished asking, as in `echo ... | socat`, still gets its answers.
 * While it is being read from, its last requests may be still to come. */
static bool has_hung_up(const struct connection *connection)
{
    struct pollfd peer = {.fd = -1};
    uv_fileno((const uv_handle_t *)&connection->pipe, &peer.fd);
    return !connection->is_reading && poll(&peer, 1, 0) > 0;
}

static void serve(void *user)
{
    struct connection *connection = user;
    if (connection->is_serving || is_closing(connection))
        return;
    struct session *session = connection->session;
    connection->is_serving = true;
    if (!connection->is_draining)
        take_lines(connection);
    bool wants_input =
        session_can_take(session) && !connection->has_input_ended && !connection->is_draining;
    if (wants_input && !connection->is_reading)
        uv_read_start((uv_stream_t *)&connection->pipe, offer_buffer, on_read);
    else if (!wants_input)
        uv_read_stop((uv_stream_t *)&connection->pipe);
    connection->is_reading = wants_input;
    if (!connection->n_sending)
        send_batch(connection);
    connection->is_serving = false;

    bool is_over = (connection->is_draining && !session_is_answering(session)) ||
                   session_has_failed(session) ||
                   (connection->has_input_ended && !session_expects_more(session));
    /* Closing cancels the work that nobody is left to hear of. */
    if ((is_over && !connection->n_sending) ||
        (session_is_answering(session) && has_hung_up(connection)))
        close_connection(connection);
}

void connections_accept(struct connections *connections, uv_stream_t *server, struct api *api)
{
    for (struct connection *other = connections->first; other; other = other->next)
        if (has_hung_up(other))
            close_connection(other);

    struct connection *connection = NEW(struct connection);
    uv_pipe_init(api->loop, &connection->pipe, 0);
    connection->pipe.data = connection;
    connection->owner = connections;
    connection->next = connections->first;
    connections->first = connection;
    connections->count++;
    connection->session = session_create(api, (struct carrier){.wake = serve, .user = connection});
    if (uv_accept(server, (uv_stream_t *)&connection->pipe) < 0) {
        close_connection(connection);
    } else if (connections->count > MAX_CLIENTS) {
        struct refusal refusal;
        (void)refuse(&refusal, "too_many_clients", "%d clients are connected already", MAX_CLIENTS);
        session_fail(connection->session, &refusal);
    }
    serve(connection);
}

void connections_drain(struct connections *connections)
{
    for (struct connection *connection = connections->first; connection;
         connection = connection->next) {
        connection->is_draining = true;
        serve(connection);
    }
}

void connections_close(struct connections *connections)
{
    for (struct connection *connection = connections->first; connection;
         connection = connection->next)
        close_connection(connection);
}
