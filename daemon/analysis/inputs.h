/* Finds the files that a command was given. */
#pragma once
#include "daemon/audio/sound_file.h"

#include <stddef.h>

struct paths {
    char **items;
    size_t n, capacity;
};

/* Adds the file; or the files in the folder and below it whose names have one of these endings, in
 * any letter case, in natural order. Hidden files and squeakd's own clips are passed over.
 * With sound_endings, it logs any others that may be audio. */
bool paths_add(struct paths *paths, const char *path, const char *const *endings,
               struct error *error);
/* Adds a copy of the path as it is. */
void paths_append(struct paths *paths, const char *path);
void paths_free(struct paths *paths);

/* The path with another ending in place of its extension. The caller frees it. */
char *path_beside(const char *path, const char *ending);
