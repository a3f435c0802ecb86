/* Files that are built into the program. embed.sh makes their table. */
#pragma once
#include <stddef.h>
#include <string.h>

struct embedded_file {
    const char *name;
    const char *text; /* with a NUL after it */
    size_t bytes;
};

/* Ends with a NULL name. */
extern const struct embedded_file embedded_files[];

/* NULL if there is none of that name. */
static inline const struct embedded_file *embedded_file(const char *name)
{
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}
