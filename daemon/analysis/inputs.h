/* Finds the files that a command was given, and the tables that lie beside recordings. */
#pragma once
#include "proto/annotations.h"

struct paths {
    char **items;
    size_t n, capacity;
};

/* Adds the file; or the files in the folder and below it whose names have one of these endings, in
 * any letter case, in natural order. Hidden files and squeakd's own folders are passed over. */
bool paths_add(struct paths *paths, const char *path, const char *const *endings,
               struct error *error);
void paths_free(struct paths *paths);

/* Both end with NULL. */
extern const char *const sound_endings[];
extern const char *const annotation_endings[];

/* The length of the first ending that the name has, or 0. */
size_t ending_length(const char *name, const char *const *endings);

/* The path with another ending in place of its extension. The caller frees it. */
char *path_beside(const char *path, const char *ending);

/* The annotations beside a recording, which the caller frees; or NULL. */
char *annotations_beside(const char *recording);

/* Errors name the file. */
bool annotations_read(const char *path, struct annotations *annotations, struct error *error);
