#include "daemon/system/zip.h"

#include "core/memory.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zip.h>

enum {
    FASTEST_LEVEL = 1,
};

static int is_shown(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool add_file(zip_t *archive, const char *path, const char *name)
{
    zip_source_t *source = zip_source_file(archive, path, 0, 0);
    zip_int64_t index = source ? zip_file_add(archive, name, source, ZIP_FL_ENC_GUESS) : -1;
    if (index < 0)
        zip_source_free(source);
    return index >= 0 && zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_DEFLATE,
                                                  FASTEST_LEVEL) == 0;
}

/* The names in the archive are the paths without their first `root_bytes`. */
// NOLINTNEXTLINE(misc-no-recursion): It goes only as deep as squeakd's own folders.
static bool add_folder(zip_t *archive, const char *folder, size_t root_bytes)
{
    struct dirent **entries = NULL;
    int n_entries = scandir(folder, &entries, is_shown, alphasort);
    bool is_added = n_entries >= 0;
    for (int i = 0; i < n_entries; i++) {
        char *path = memory_format("%s/%s", folder, entries[i]->d_name);
        struct stat status;
        is_added = is_added && stat(path, &status) == 0 &&
                   (S_ISDIR(status.st_mode) ? add_folder(archive, path, root_bytes)
                                            : add_file(archive, path, path + root_bytes));
        free(path);
        free(entries[i]);
    }
    free((void *)entries);
    return is_added;
}

bool folder_zip(const char *folder, const char *zip_path, struct error *error)
{
    zip_t *archive = zip_open(zip_path, ZIP_CREATE | ZIP_EXCL, NULL);
    if (!archive)
        return error_set(error, "%s is there already, or cannot be written", zip_path);
    if (add_folder(archive, folder, strlen(folder) + 1) && zip_close(archive) == 0)
        return true;
    error_write(error, "%s: %s", zip_path,
                zip_get_error(archive)->zip_err ? zip_strerror(archive) : strerror(errno));
    zip_discard(archive);
    return false;
}
