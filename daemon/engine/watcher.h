/* Keeps the stored notices of every cage up with what has been heard. */
#pragma once
#include "daemon/store/store.h"

struct watcher;

/* Does so after each quarter of an hour, on a thread of its own. */
struct watcher *watcher_start(struct store *store);
/* Accepts NULL. */
void watcher_stop(struct watcher *watcher);

/* Does so once, for all that has been heard. It writes how many notices it has added. */
bool watcher_catch_up(struct store *store, size_t *n_added, struct error *error);
