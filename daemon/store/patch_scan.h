/* Goes over stored patches page by page, for work on all of a store's calls. What a page changes is
 * saved before the next is read, so memory stays bounded, other writers get their turn, and no long
 * read keeps the write-ahead log from being reused. */
#pragma once
#include "daemon/store/patches.h"
#include "daemon/store/store.h"
#include "daemon/system/progress.h"

/* The page has at least one patch. */
typedef void patch_page_fn(void *user, const struct stored_patch *page, size_t count);

/* Advances the progress by one for each call, and fails between two pages if it is cancelled. */
bool patch_scan(struct store *store, struct patch_query query, patch_page_fn *visit, void *user,
                struct progress *progress, struct error *error);
