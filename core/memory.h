/* Allocation that cannot fail: without memory the process aborts and systemd restarts it.
 * Every size that comes from outside is bounded before it gets here. Release with free(). */
#pragma once
#include <stddef.h>

enum {
    CACHE_LINE_BYTES = 64,
};

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define NEW(type) ((type *)memory_zeroed(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)memory_zeroed((count), sizeof(type)))
/* Zeros, starting on a cache line, for rows that vector loops run over. */
#define NEW_ROWS(count) ((float *)memory_aligned((count) * sizeof(float)))
/* Makes room for `count` items in a growing array; new items are not initialised. */
#define RESERVE(array, capacity, count)                                                            \
    ((array) = memory_reserve((array), &(capacity), (count), sizeof *(array)))

__attribute__((returns_nonnull)) void *memory_zeroed(size_t count, size_t item_bytes);
/* For what is filled at once, and is too long or too frequent to clear first. */
__attribute__((returns_nonnull)) void *memory_uninitialised(size_t count, size_t item_bytes);
__attribute__((returns_nonnull)) void *memory_copy(const void *from, size_t count,
                                                   size_t item_bytes);
__attribute__((returns_nonnull)) void *memory_reserve(void *array, size_t *capacity, size_t count,
                                                      size_t item_bytes);
__attribute__((returns_nonnull)) void *memory_aligned(size_t bytes);
__attribute__((returns_nonnull)) char *memory_text(const char *text);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *memory_format(const char *format, ...);

/* As realloc, for what may be hundreds of megabytes. New bytes are not zeroed. */
void *memory_resize_large(void *memory, size_t bytes);
