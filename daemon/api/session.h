/* One client's side of the protocol, whatever carries it. For the loop's thread only.
 *
 * The carrier asks for messages when it can send them, so a client that does not read holds
 * nothing but a bounded queue. */
#pragma once
#include "daemon/capture/cage_set.h"
#include "daemon/events/bus.h"

struct session;

struct services {
    uv_loop_t *loop;
    struct bus *bus;
    struct engine *engine;
    struct cage_set *cage_set;
    struct uplink *uplink;      /* NULL without a broker */
    struct ingest *ingest;      /* NULL unless this is a hub */
    const char *dashboard_link; /* NULL if there is none */
};

/* Called when there is something new to send, or the session can take requests again. It must not
 * destroy the session. */
typedef void session_wake_fn(void *user);

/* Its first message is the hello. */
struct session *session_create(const struct services *services, session_wake_fn *wake, void *user);
/* Work that is under way finishes unheard. */
void session_destroy(struct session *session);

/* Requests are answered in order, one at a time. */
bool session_can_take(const struct session *session);
void session_take(struct session *session, const char *line, size_t bytes);

/* The caller releases it. NULL if there is none for now. */
struct message *session_next(struct session *session);

/* Sends this error after what is queued, and then nothing more. */
void session_fail(struct session *session, const struct refusal *refusal);

bool session_has_failed(const struct session *session);
/* Whether more may come without another request. */
bool session_expects_more(const struct session *session);
