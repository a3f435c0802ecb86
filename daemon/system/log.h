/* Lines on standard error, with their priority when that goes to the journal. Any thread. */
#pragma once

#define LOG_WARNING_PREFIX "warning: "
#define LOG_ERROR_PREFIX "squeakd: "

__attribute__((format(printf, 1, 2))) void log_info(const char *format, ...);
__attribute__((format(printf, 1, 2))) void log_warning(const char *format, ...);
__attribute__((format(printf, 1, 2))) void log_error(const char *format, ...);

/* From now on nothing waits for standard error, not even what libraries print there. Lines go
 * through a queue of 64 kB, and those that do not fit are counted and dropped. The first call comes
 * before any other thread logs, and later ones do nothing. */
void log_start_queue(void);

/* Before the process ends: gives queued lines a moment to get out. Safe in a signal handler. */
void log_flush(void);
