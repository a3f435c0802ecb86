#include "daemon/audio/standard_input.h"

#include "core/memory.h"
#include "daemon/system/files.h"
#include "daemon/system/temporary_folder.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *given_name;
static char absolute_name[PATH_MAX];

static bool copy_stream(FILE *copy, struct error *error)
{
    char block[1 << 16];
    size_t bytes;
    while ((bytes = fread(block, 1, sizeof block, stdin)) && fwrite(block, bytes, 1, copy))
        continue;
    if (ferror(stdin))
        return error_set(error, "cannot read standard input: %s", strerror(errno));
    return (!bytes && fflush(copy) == 0 && dup2(fileno(copy), STDIN_FILENO) >= 0) ||
           error_set(error,
                     "cannot keep standard input in a temporary file: %s. Set TMPDIR to a "
                     "folder with room for it",
                     strerror(errno));
}

static bool replace_by_copy(struct error *error)
{
    struct temporary_folder folder;
    if (!temporary_folder_make(&folder, error))
        return false;
    char *path = memory_format("%s/stream", folder.path);
    FILE *copy = fopen(path, "w+e");
    bool is_copied = copy || error_set(error, "%s: %s", path, strerror(errno));
    temporary_folder_remove(&folder);
    free(path);
    is_copied = is_copied && copy_stream(copy, error);
    if (copy)
        fclose(copy);
    return is_copied;
}

bool standard_input_take(const char *name, struct error *error)
{
    struct stat status;
    if (isatty(STDIN_FILENO) || fstat(STDIN_FILENO, &status) != 0)
        return error_set(error, "\"-\" is standard input, but nothing is piped into that");
    if (!S_ISREG(status.st_mode) && !replace_by_copy(error))
        return false;
    char *path = path_absolute(name);
    snprintf(absolute_name, sizeof absolute_name, "%s", path);
    free(path);
    given_name = name;
    return true;
}

const char *standard_input_resolve(const char *path)
{
    bool is_it = given_name && (strcmp(path, given_name) == 0 || strcmp(path, absolute_name) == 0);
    return is_it ? "/proc/self/fd/0" : path;
}
