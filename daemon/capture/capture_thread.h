/* The thread called "signal": it keeps one source open, through any fault, and feeds the cages on
 * its channels. */
#pragma once
#include "daemon/capture/cage.h"
#include "daemon/source/source.h"

struct capture_thread;

struct source_request source_request_for(const struct config *config,
                                         const struct cage_config *cage);

/* Opens nothing until capture_thread_start. */
struct capture_thread *capture_thread_create(const struct source_request *request,
                                             struct engine *engine);
/* One that runs already only takes the new niceness. */
void capture_thread_start(struct capture_thread *thread, int niceness);
void capture_thread_ask_to_stop(struct capture_thread *thread);
/* Waits for the thread. Its cages are left to the caller. */
void capture_thread_destroy(struct capture_thread *thread);

/* Whether a cage with this source can join it as it is. */
bool capture_thread_serves(const struct capture_thread *thread, const struct source_config *source);

/* Both leave the other cages undisturbed, unless the source must be reopened for more channels.
 * The cage is borrowed until it is detached. A folder then waits for capture_thread_start. */
void capture_thread_attach(struct capture_thread *thread, struct cage *cage);
void capture_thread_detach(struct capture_thread *thread, struct cage *cage);

bool capture_thread_is_hung(const struct capture_thread *thread);
