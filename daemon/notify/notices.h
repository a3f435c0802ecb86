/* Stored notices as news. */
#pragma once
#include "daemon/notify/news.h"
#include "daemon/store/database.h"

/* As many of the notices after *seq and up to `last_seq` as fit in one request. It moves *seq past
 * them, or to `last_seq` if there are none. The caller checks the database. */
struct news notices_take_news(struct database *database, uint64_t *seq, uint64_t last_seq);
