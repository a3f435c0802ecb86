/* Blobs in the store are zlib streams. */
#pragma once
#include "daemon/store/database.h"

/* The caller frees the value's data. */
struct value pack(const void *data, size_t bytes);

/* False unless it gives exactly that many bytes. */
bool unpack_exactly(const void *packed, size_t packed_bytes, void *data, size_t bytes);

/* The column's bytes and a NUL, which the caller frees; or NULL if they are damaged or more than
 * max_bytes. */
void *unpack(sqlite3_stmt *row, int column, size_t max_bytes, size_t *bytes);
