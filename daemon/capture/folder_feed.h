/* Gives the cages of one folder each of its files, once it is whole, as fast as the store and the
 * clips can follow; and tells them how the folder is. Use it from one thread at a time. */
#pragma once
#include "daemon/capture/cage.h"

struct folder_feed;

struct folder_feed *folder_feed_create(struct engine *engine, const struct source_config *source);
/* No cage may be in a file. Accepts NULL. */
void folder_feed_destroy(struct folder_feed *feed);

/* Waits a while for the folder, the store and the clips. Unlike the rest, it may run while another
 * thread is in folder_feed_start_over. */
void folder_feed_wait(struct folder_feed *feed);

/* Does a piece of the work, without waiting for the folder. There is at least one cage. Returns how
 * long to rest. */
double folder_feed_step(struct folder_feed *feed, struct cage *const *cages, size_t n_cages);

/* Call it before the cages change. They leave the file that they are in, and every file is then
 * considered again. */
void folder_feed_start_over(struct folder_feed *feed, struct cage *const *cages, size_t n_cages);
