#include "daemon/system/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

__attribute__((format(printf, 3, 0))) static void
write_line(const char *priority, const char *prefix, const char *format, va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    /* File names and settings must not steer the terminal. */
    for (char *next = text; *next; next++)
        if ((unsigned char)*next < ' ')
            *next = '?';
    const char *start = isatty(STDERR_FILENO)      ? "\r\033[K"
                        : getenv("JOURNAL_STREAM") ? priority
                                                   : "";
    fprintf(stderr, "%s%s%s\n", start, prefix, text);
}

#define DEFINE_LOG(name, priority, prefix)                                                         \
    void name(const char *format, ...)                                                             \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        write_line(priority, prefix, format, arguments);                                           \
        va_end(arguments);                                                                         \
    }

DEFINE_LOG(log_info, SD_INFO, "")
DEFINE_LOG(log_warning, SD_WARNING, "warning: ")
DEFINE_LOG(log_error, SD_ERR, "squeakd: ")
