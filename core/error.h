/* A failure, described for the user by the code that knows its cause. */
#pragma once
#include <stdbool.h>

struct error {
    char message[768];
};

/* Both return false, so that a function can end with `return error_set(...)`. */
#define error_set(...) (error_write(__VA_ARGS__), false)
/* Puts "PREFIX: " before the message. */
#define error_prefix(...) (error_prepend(__VA_ARGS__), false)

__attribute__((format(printf, 2, 3))) void error_write(struct error *error, const char *format,
                                                       ...);
__attribute__((format(printf, 2, 3))) void error_prepend(struct error *error, const char *format,
                                                         ...);
