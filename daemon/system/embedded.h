/* Files that are built into the program. embed.sh makes a table of them for each folder. */
#pragma once
#include <stddef.h>
#include <string.h>

/* A table of these ends with a NULL name. */
struct embedded_file {
    const char *name;
    const char *text; /* with a NUL after it */
};

/* NULL if there is none of that name. */
static inline const struct embedded_file *embedded_find(const struct embedded_file *table,
                                                        const char *name)
{
    for (const struct embedded_file *file = table; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}
