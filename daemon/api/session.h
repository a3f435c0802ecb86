/* One client's side of the protocol, whatever carries it. For the loop's thread only.
 *
 * The carrier asks for messages when it can send them, so a client that does not read holds
 * nothing but a bounded queue. */
#pragma once
#include "daemon/api/api.h"

struct session;

struct carrier {
    /* Called when there may be something new to send, or room for more requests; and now and then
     * during a job, to look whether the client is still there. It must not destroy the session. */
    void (*wake)(void *user);
    void *user;
    bool carries_one_reply; /* and so gets no hello, and no progress */
};

struct session *session_create(struct api *api, struct carrier carrier);
/* Changes that it has taken are still made. Its other work is cancelled. */
void session_destroy(struct session *session);

/* Requests are answered in order, one at a time. Those that come meanwhile are still taken, up to a
 * limit, so that each has the time of its arrival. */
bool session_can_take(const struct session *session);
void session_take(struct session *session, const char *line, size_t bytes);

/* Sends this error after the replies to what it has taken, and then nothing more. */
void session_fail(struct session *session, const struct refusal *refusal);

/* The caller releases it. NULL if there is none for now. */
struct message *session_next(struct session *session);

bool session_has_failed(const struct session *session);
bool session_is_answering(const struct session *session);
/* Whether more may come without another request. */
bool session_expects_more(const struct session *session);
