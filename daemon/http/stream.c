#include "daemon/http/stream.h"

#include "core/numbers.h"

#include <stdlib.h>

enum {
    BLOCK_BYTES = 65536,
};

struct stream {
    struct streams *owner;
    struct stream *next;
    struct MHD_Connection *connection;
    struct session *session;
    bool sends_events, is_suspended, wants_beat;
    char *text; /* what is being sent */
    size_t bytes, n_sent;
};

static void wake(void *user)
{
    struct stream *stream = user;
    if (!stream->is_suspended)
        return;
    stream->is_suspended = false;
    MHD_resume_connection(stream->connection);
    stream->owner->resumed(stream->owner);
}

static bool take_next(struct stream *stream)
{
    struct message *message = session_next(stream->session);
    if (!message && !stream->wants_beat)
        return false;
    free(stream->text);
    stream->text = !message               ? memory_text(":\n\n")
                   : stream->sends_events ? memory_format("data: %s\n\n", message->text)
                                          : memory_text(message->text);
    stream->bytes = strlen(stream->text);
    stream->n_sent = 0;
    stream->wants_beat = false;
    message_release(message);
    return true;
}

static ssize_t read_text(void *user, uint64_t position, char *buffer, size_t room)
{
    (void)position;
    struct stream *stream = user;
    bool is_spent = stream->n_sent == stream->bytes;
    if (stream->owner->is_ending || (is_spent && stream->text && !stream->sends_events))
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (is_spent && !take_next(stream)) {
        if (!session_expects_more(stream->session))
            return MHD_CONTENT_READER_END_OF_STREAM;
        stream->is_suspended = true;
        MHD_suspend_connection(stream->connection);
        return 0;
    }
    size_t count = size_min(room, stream->bytes - stream->n_sent);
    memcpy(buffer, stream->text + stream->n_sent, count);
    stream->n_sent += count;
    return (ssize_t)count;
}

static void destroy(void *user)
{
    struct stream *stream = user;
    struct stream **link = &stream->owner->first;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    session_destroy(stream->session);
    free(stream->text);
    free(stream);
}

struct MHD_Response *stream_begin(struct streams *streams, struct api *api,
                                  struct MHD_Connection *connection, const char *request,
                                  size_t bytes, bool sends_events)
{
    struct stream *stream = NEW(struct stream);
    *stream = (struct stream){.owner = streams,
                              .next = streams->first,
                              .connection = connection,
                              .sends_events = sends_events};
    streams->first = stream;
    stream->session = session_create(
        api, (struct carrier){.wake = wake, .user = stream, .carries_one_reply = !sends_events});
    session_take(stream->session, request, bytes);
    return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_text, stream,
                                             destroy);
}

void streams_beat(struct streams *streams)
{
    for (struct stream *stream = streams->first; stream; stream = stream->next)
        if (stream->sends_events) {
            stream->wants_beat = true;
            wake(stream);
        }
}

void streams_end(struct streams *streams)
{
    streams->is_ending = true;
    for (struct stream *stream = streams->first; stream; stream = stream->next)
        wake(stream);
}
