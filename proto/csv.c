#include "proto/csv.h"

#include <string.h>

bool csv_is_formula(const char *text)
{
    char first = text[strspn(text, " ")];
    return first && strchr("=+-@\t\r", first);
}

static void write_guarded(FILE *out, const char *text, const char *guard)
{
    bool needs_quotes = strpbrk(text, ",;\"\t\r\n");
    if (needs_quotes)
        fputc('"', out);
    if (csv_is_formula(text))
        fputs(guard, out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    if (needs_quotes)
        fputc('"', out);
}

void csv_write_text(FILE *out, const char *text)
{
    write_guarded(out, text, "'");
}

void csv_write_path(FILE *out, const char *path)
{
    write_guarded(out, path, "./");
}
