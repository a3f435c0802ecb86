/* A first-in, first-out queue without a lock, from any number of threads to one.
 *
 * Linux does not raise the priority of a nice thread that holds a mutex, so under load a capture
 * thread could wait seconds for the learner to let go of one. Pushing takes no lock but malloc's.
 * The method is a Treiber stack that the reader takes whole and reverses. */
#pragma once
#include <stdatomic.h>

/* Starts as all zeros. */
struct handoff {
    struct handoff_node *_Atomic newest;
    struct handoff_node *oldest; /* the reader's own */
};

/* Any thread. The item is not NULL. */
void handoff_push(struct handoff *handoff, void *item);

/* One thread at a time. NULL if it is empty, and it then holds no memory. */
void *handoff_pop(struct handoff *handoff);
