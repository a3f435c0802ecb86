/* Files and folders. Errors name the path. */
#pragma once
#include "core/error.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* The whole file and a NUL, which the caller frees; or NULL. `bytes` may be NULL. */
char *file_read(const char *path, size_t max_bytes, size_t *bytes, struct error *error);

/* From the root, with any links as they are, since those may outlast where they lead. The caller
 * frees it. */
char *path_absolute(const char *path);

bool file_exists(const char *path);
bool folder_has(const char *folder, const char *name);
/* 0 if it cannot be told. */
uint64_t file_size(const char *path);

/* Holds an exclusive lock on the file, made if need be, until the result is closed. Returns -1 with
 * errno set, to EWOULDBLOCK if another process holds it. */
int file_lock(const char *path);

/* With any missing parents. */
bool folder_make(const char *path, struct error *error);
bool folder_make_parent(const char *path, struct error *error);
/* A folder with all that is in it, or a file. */
void folder_remove(const char *path);
void folder_remove_entry(const char *folder, const char *name);
/* Within one disk, and making any folders that it needs. Does nothing if there is no such entry. */
bool folder_move(const char *folder, const char *name, const char *to_folder, const char *to_name,
                 struct error *error);

bool errno_means_full_disk(int number);

/* Infinite if it cannot be told. */
double folder_free_mb(const char *path);

/* Ends the name of a file while it is being written. No user's file is called that. */
#define PARTIAL_ENDING ".squeakd-partial"

/* A file that appears under its name only once it is whole. It takes the mode and group of one that
 * it replaces. */
struct output {
    FILE *file;
    char *path, *partial_path;
};

bool output_open(struct output *output, const char *path, struct error *error);
/* Gives it the mode and group of the file at that path, if there is one. */
void output_take_mode(struct output *output, const char *path);
/* With `complete` false it throws the file away, and returns false leaving the error alone. */
bool output_close(struct output *output, bool complete, struct error *error);
