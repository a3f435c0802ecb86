/* Opens the database of a store, whichever release made it. Each fails, having changed
 * nothing, for a file that is damaged, newer or not a store. */
#pragma once
#include "daemon/store/database.h"

#define STORE_FILE "squeakd.db"

/* Makes the store if there is none, and upgrades an older one. The caller holds the folder's lock.
 * Returns SQLite's code of the failure, or 0. */
int database_open_to_write(const char *folder, bool looks_for_damage, struct database **opened,
                           struct error *error);

/* Changes nothing, and so works in a read-only folder. An older store is read from an upgraded
 * temporary copy. */
struct database *database_open_to_read(const char *folder, struct error *error);

/* A temporary store with nothing in it. */
struct database *database_open_empty(void);

/* Whether the folder holds a store that could be opened. It is quick, however old or large. */
bool store_is_in(const char *folder, struct error *error);
/* Whether it is sure that nothing has ever been saved there. */
bool store_is_blank(const char *folder);
/* Whether it holds one that reading would have to copy. */
bool store_is_outdated(const char *folder);
