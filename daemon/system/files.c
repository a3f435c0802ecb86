#include "daemon/system/files.h"

#include "core/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    READ_BYTES = 65536,
};

char *file_read(const char *path, size_t max_bytes, size_t *bytes, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        error_write(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    char *text = NULL;
    size_t capacity = 0;
    size_t length = 0;
    bool fits = file_size(path) <= max_bytes; /* a pipe shows its size only as it is read */
    while (fits && !feof(file) && !ferror(file)) {
        RESERVE(text, capacity, length + READ_BYTES + 1);
        length += fread(text + length, 1, READ_BYTES, file);
        text[length] = '\0';
        fits = length <= max_bytes;
    }
    bool is_whole = ferror(file)
                        ? error_set(error, "%s: %s", path, strerror(errno))
                        : fits || error_set(error, "%s: larger than %zu bytes", path, max_bytes);
    fclose(file);
    if (bytes)
        *bytes = length;
    if (is_whole)
        return text;
    free(text);
    return NULL;
}

char *path_absolute(const char *path)
{
    char *here = path[0] == '/' ? NULL : get_current_dir_name();
    char *whole = here ? memory_format("%s/%s", here, path) : memory_text(path);
    free(here);
    return whole;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool folder_has(const char *folder, const char *name)
{
    char *path = memory_format("%s/%s", folder, name);
    bool found = file_exists(path);
    free(path);
    return found;
}

uint64_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

int file_lock(const char *path)
{
    /* NFS gives an exclusive lock only on a file that is open for writing. */
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0660);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

bool folder_make(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) || error_set(error, "%s: not a folder", path);
    if (errno == ENOENT && path[0] && !folder_make_parent(path, error))
        return false;
    return mkdir(path, 0777) == 0 || errno == EEXIST ||
           error_set(error, "cannot make the folder %s: %s", path, strerror(errno));
}

bool folder_make_parent(const char *path, struct error *error)
{
    char *copy = memory_text(path);
    bool made = folder_make(dirname(copy), error);
    free(copy);
    return made;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    (void)kind;
    (void)position;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void folder_remove_entry(const char *folder, const char *name)
{
    char *path = memory_format("%s/%s", folder, name);
    folder_remove(path);
    free(path);
}

bool folder_move(const char *folder, const char *name, const char *to_folder, const char *to_name,
                 struct error *error)
{
    char *from = memory_format("%s/%s", folder, name);
    char *to = memory_format("%s/%s", to_folder, to_name);
    bool is_moved = (!file_exists(from) && errno == ENOENT) ||
                    (folder_make_parent(to, error) &&
                     (rename(from, to) == 0 || error_set(error, "cannot move %.300s to %.300s: %s",
                                                         from, to, strerror(errno))));
    free(from);
    free(to);
    return is_moved;
}

bool errno_means_full_disk(int number)
{
    return number == ENOSPC || number == EDQUOT || number == EFBIG;
}

double folder_free_mb(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) ? INFINITY : (double)disk.f_bavail * (double)disk.f_frsize / 1e6;
}

void output_take_mode(struct output *output, const char *path)
{
    struct stat replaced;
    if (stat(path, &replaced) != 0)
        return;
    /* Only a member may give a file to a group. No other group is then given its rights. */
    bool has_group = fchown(fileno(output->file), (uid_t)-1, replaced.st_gid) == 0;
    fchmod(fileno(output->file), replaced.st_mode & (has_group ? 0777 : 0707));
}

bool output_open(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){.path = memory_text(path),
                              .partial_path = memory_format("%s" PARTIAL_ENDING, path)};
    output->file = fopen(output->partial_path, "we");
    if (output->file) {
        output_take_mode(output, path);
        return true;
    }
    error_write(error, "cannot write %s: %s", path, strerror(errno));
    free(output->path);
    free(output->partial_path);
    return false;
}

bool output_close(struct output *output, bool complete, struct error *error)
{
    bool written = !ferror(output->file);
    written = fclose(output->file) == 0 && written;
    complete = complete && ((written && rename(output->partial_path, output->path) == 0) ||
                            error_set(error, "cannot write %s: %s", output->path, strerror(errno)));
    if (!complete)
        unlink(output->partial_path);
    free(output->path);
    free(output->partial_path);
    return complete;
}
