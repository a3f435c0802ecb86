/* The store's schema is the sum of the numbered scripts in migrations/. A store's
 * `PRAGMA user_version` is the number of the last one that it has had. */
#pragma once
#include "daemon/store/database.h"

int schema_newest_version(void);

/* Whether the file is a store, and of which version. 0 for one that is still empty. Refuses a
 * newer store. */
bool schema_read_version(struct database *database, int *version, struct error *error);

/* Runs the scripts after this version, each in one transaction with its new number. A failure or a
 * kill leaves the store whole, at an earlier version. Failures stick to the database. */
void schema_migrate(struct database *database, int version);
