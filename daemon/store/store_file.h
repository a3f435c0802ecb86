/* The writer's hold on a store's files: the lock and the connection. It outlasts a disk that is
 * full at the start, and files that are deleted under it. For one thread at a time. */
#pragma once
#include "daemon/store/open.h"

#include <sys/types.h>

enum {
    N_STORE_FILES = 3,
};
/* The database, and the two files that SQLite keeps beside it while it is open. */
extern const char *const store_file_names[N_STORE_FILES];

struct store_file {
    const char *folder;
    int lock_fd;
    struct database *database; /* NULL until it could be opened */
    bool is_checked;           /* for damage */
    ino_t inodes[N_STORE_FILES];
    _Atomic uint64_t n_openings;
};

/* Opens nothing yet. The folder's path is borrowed. */
struct store_file store_file_of(const char *folder);

/* Before each commit: opens the database, or writes it anew if it has been deleted. Returns
 * SQLite's code for why it cannot be written, or 0. */
int store_file_prepare(struct store_file *file, struct error *error);

/* Whether any of its files has been deleted or replaced since it was opened. */
bool store_file_has_moved(const struct store_file *file);

void store_file_close(struct store_file *file);

/* Locks the folder against other writers until the result is closed; or -1, with errno set. */
int store_lock_folder(const char *folder, struct error *error);
