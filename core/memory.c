#include "core/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *or_abort(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

void *memory_zeroed(size_t count, size_t item_bytes)
{
    return or_abort(calloc(count ? count : 1, item_bytes));
}

void *memory_uninitialised(size_t count, size_t item_bytes)
{
    return or_abort(reallocarray(NULL, count ? count : 1, item_bytes));
}

void *memory_aligned(size_t bytes)
{
    bytes = (bytes / CACHE_LINE_BYTES + 1) * CACHE_LINE_BYTES;
    return memset(or_abort(aligned_alloc(CACHE_LINE_BYTES, bytes)), 0, bytes);
}

void *memory_resize_large(void *memory, size_t bytes)
{
    char *resized = or_abort(realloc(memory, bytes ? bytes : 1));
    /* Huge pages save most of the time that it takes to touch it first. */
    size_t n_before = (uintptr_t)resized % (size_t)getpagesize();
    if (bytes > 8 << 20)
        madvise(resized - n_before, n_before + bytes, MADV_HUGEPAGE);
    return resized;
}

void *memory_copy(const void *from, size_t count, size_t item_bytes)
{
    return count ? memcpy(memory_uninitialised(count, item_bytes), from, count * item_bytes)
                 : memory_zeroed(1, item_bytes);
}

void *memory_reserve(void *array, size_t *capacity, size_t count, size_t item_bytes)
{
    if (array && count <= *capacity)
        return array;
    *capacity = count + count / 2 + 8;
    return or_abort(reallocarray(array, *capacity, item_bytes));
}

char *memory_text(const char *text)
{
    return or_abort(strdup(text));
}

char *memory_format(const char *format, ...)
{
    va_list arguments;
    char *text;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_abort(length < 0 ? NULL : text);
}
