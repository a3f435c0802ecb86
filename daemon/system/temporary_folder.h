/* A private folder in $TMPDIR that is removed however the program ends, even by a kill. */
#pragma once
#include "core/error.h"

#include <sys/types.h>

struct temporary_folder {
    char path[512];
    pid_t remover; /* This process removes the folder once the pipe below is closed. */
    int pipe_fd;
};

bool temporary_folder_make(struct temporary_folder *folder, struct error *error);
/* Returns once the folder is gone, with all that was in it. */
void temporary_folder_remove(const struct temporary_folder *folder);
