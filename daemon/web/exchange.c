#include "daemon/web/exchange.h"

#include "core/numbers.h"

#include <stdlib.h>

enum {
    BLOCK_BYTES = 65536,
};

struct exchange {
    struct exchanges *owner;
    struct exchange *next;
    struct MHD_Connection *connection;
    struct session *session;
    bool is_stream, is_suspended, wants_beat;
    char *text; /* what is being sent */
    size_t bytes, n_sent;
};

static void wake(void *user)
{
    struct exchange *exchange = user;
    if (!exchange->is_suspended)
        return;
    exchange->is_suspended = false;
    MHD_resume_connection(exchange->connection);
    exchange->owner->resumed(exchange->owner);
}

static bool take_next(struct exchange *exchange)
{
    struct message *message = session_next(exchange->session);
    if (!message && !exchange->wants_beat)
        return false;
    free(exchange->text);
    exchange->text = !message              ? memory_text(":\n\n")
                     : exchange->is_stream ? memory_format("data: %s\n\n", message->text)
                                           : memory_text(message->text);
    exchange->bytes = strlen(exchange->text);
    exchange->n_sent = 0;
    exchange->wants_beat = false;
    message_release(message);
    return true;
}

static ssize_t read_text(void *user, uint64_t position, char *buffer, size_t room)
{
    (void)position;
    struct exchange *exchange = user;
    bool is_spent = exchange->n_sent == exchange->bytes;
    if (exchange->owner->is_ending || (is_spent && exchange->text && !exchange->is_stream))
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (is_spent && !take_next(exchange)) {
        if (!session_expects_more(exchange->session))
            return MHD_CONTENT_READER_END_OF_STREAM;
        exchange->is_suspended = true;
        MHD_suspend_connection(exchange->connection);
        return 0;
    }
    size_t count = size_min(room, exchange->bytes - exchange->n_sent);
    memcpy(buffer, exchange->text + exchange->n_sent, count);
    exchange->n_sent += count;
    return (ssize_t)count;
}

static void destroy(void *user)
{
    struct exchange *exchange = user;
    struct exchange **link = &exchange->owner->first;
    while (*link != exchange)
        link = &(*link)->next;
    *link = exchange->next;
    session_destroy(exchange->session);
    free(exchange->text);
    free(exchange);
}

struct MHD_Response *exchange_begin(struct exchanges *exchanges, const struct services *services,
                                    struct MHD_Connection *connection, const char *request,
                                    size_t bytes, bool is_stream)
{
    struct exchange *exchange = NEW(struct exchange);
    *exchange = (struct exchange){.owner = exchanges,
                                  .next = exchanges->first,
                                  .connection = connection,
                                  .is_stream = is_stream};
    exchanges->first = exchange;
    exchange->session = session_create(services, wake, exchange);
    if (!is_stream)
        message_release(session_next(exchange->session)); /* the hello */
    session_take(exchange->session, request, bytes);
    return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_text, exchange,
                                             destroy);
}

void exchanges_beat(struct exchanges *exchanges)
{
    for (struct exchange *exchange = exchanges->first; exchange; exchange = exchange->next)
        if (exchange->is_stream) {
            exchange->wants_beat = true;
            wake(exchange);
        }
}

void exchanges_end(struct exchanges *exchanges)
{
    exchanges->is_ending = true;
    for (struct exchange *exchange = exchanges->first; exchange; exchange = exchange->next)
        wake(exchange);
}
