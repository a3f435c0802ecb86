#include "proto/csv.h"

#include "proto/decimal.h"

#include <math.h>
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
        fputc_unlocked('"', out);
    if (csv_is_formula(text))
        fputs(guard, out);
    for (; *text; text++) {
        if (*text == '"')
            fputc_unlocked('"', out);
        fputc_unlocked(*text, out);
    }
    if (needs_quotes)
        fputc_unlocked('"', out);
}

void csv_write_text(FILE *out, const char *text)
{
    write_guarded(out, text, "'");
}

void csv_write_path(FILE *out, const char *path)
{
    write_guarded(out, path, "./");
}

/* Nearly every stored number has been rounded to six decimals or fewer. */
void csv_write_number(FILE *out, double value)
{
    double millionths = rint(1e6 * value);
    char text[MAX_DECIMAL_BYTES];
    if (millionths / 1e6 == value && fabs(value) < 1e9 &&
        (fabs(value) >= 1e-4 || (value == 0 && !signbit(value))))
        fwrite_unlocked(
            text, 1, (size_t)(decimal_write_trimmed(text, (long long)millionths, 6) - text), out);
    else
        fprintf(out, "%.15g", value);
}
