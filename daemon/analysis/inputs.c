#include "daemon/analysis/inputs.h"

#include "daemon/store/database.h"
#include "daemon/store/open.h"
#include "daemon/system/files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    MAX_TABLE_BYTES = 1 << 30,
};

const char *const sound_endings[] = {".wav",  ".flac", ".rf64", ".w64", ".aif",
                                     ".aiff", ".caf",  ".ogg",  NULL};
const char *const annotation_endings[] = {".labels.csv",
                                          ".Table.1.selections.txt",
                                          ".selections.txt",
                                          "_annotations.csv",
                                          ".labels.txt",
                                          ".txt",
                                          NULL};

size_t ending_length(const char *name, const char *const *endings)
{
    for (size_t length = strlen(name); *endings; endings++)
        if (length > strlen(*endings) &&
            strcasecmp(name + length - strlen(*endings), *endings) == 0)
            return strlen(*endings);
    return 0;
}

static void add_path(struct paths *paths, const char *path)
{
    RESERVE(paths->items, paths->capacity, paths->n + 1);
    paths->items[paths->n++] = memory_text(path);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool add_folder(struct paths *paths, const char *folder, const char *const *endings,
                       struct error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, versionsort);
    bool is_read = count >= 0 || error_set(error, "%s: %s", folder, strerror(errno));
    bool skips_clips = folder_has(folder, STORE_FILE); /* which are not recordings */
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path =
            memory_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
        struct stat status;
        /* Links to folders are not followed, since they can form a ring. */
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            is_read = is_read && ((skips_clips && strcmp(name, "clips") == 0) ||
                                  add_folder(paths, path, endings, error));
        else if (ending_length(name, endings))
            add_path(paths, path);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return is_read;
}

bool paths_add(struct paths *paths, const char *path, const char *const *endings,
               struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return add_folder(paths, path, endings, error);
    add_path(paths, path);
    return true;
}

void paths_free(struct paths *paths)
{
    for (size_t i = 0; i < paths->n; i++)
        free(paths->items[i]);
    free(paths->items);
}

char *path_beside(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    size_t length = dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
    return memory_format("%.*s%s", (int)length, path, ending);
}

char *annotations_beside(const char *recording)
{
    for (const char *const *ending = annotation_endings; *ending; ending++) {
        char *path = path_beside(recording, *ending);
        if (file_exists(path))
            return path;
        free(path);
    }
    return NULL;
}

bool annotations_read(const char *path, struct annotations *annotations, struct error *error)
{
    *annotations = (struct annotations){0};
    size_t bytes;
    char *text = file_read(path, MAX_TABLE_BYTES, &bytes, error);
    bool valid = text && (annotations_parse(text, bytes, annotations, error) ||
                          error_prefix(error, "%s", path));
    free(text);
    return valid;
}
