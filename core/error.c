#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_write(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_prepend(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    struct error prefix;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix.message, sizeof prefix.message, format, arguments);
    va_end(arguments);
    error_write(error, "%s: %s", prefix.message, cause.message);
}
