#include "daemon/store/packing.h"

#include "core/numbers.h"

#include <libdeflate.h>
#include <stdlib.h>

struct value pack(const void *data, size_t bytes)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    if (!compressor)
        abort();
    size_t room = libdeflate_zlib_compress_bound(compressor, bytes);
    uint8_t *packed = NEW_ARRAY(uint8_t, room);
    size_t packed_bytes = libdeflate_zlib_compress(compressor, data, bytes, packed, room);
    libdeflate_free_compressor(compressor);
    return BLOB(packed, packed_bytes);
}

/* With `bytes` NULL, it must fill the room. */
static enum libdeflate_result unpack_into(const void *packed, size_t packed_bytes, void *data,
                                          size_t room, size_t *bytes)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        abort();
    enum libdeflate_result result =
        packed ? libdeflate_zlib_decompress(decompressor, packed, packed_bytes, data, room, bytes)
               : LIBDEFLATE_BAD_DATA;
    libdeflate_free_decompressor(decompressor);
    return result;
}

bool unpack_exactly(const void *packed, size_t packed_bytes, void *data, size_t bytes)
{
    return unpack_into(packed, packed_bytes, data, bytes, NULL) == LIBDEFLATE_SUCCESS;
}

void *unpack(sqlite3_stmt *row, int column, size_t max_bytes, size_t *bytes)
{
    const void *packed = sqlite3_column_blob(row, column);
    size_t packed_bytes = (size_t)sqlite3_column_bytes(row, column);
    for (size_t room = size_min(1 << 18, max_bytes);; room = size_min(4 * room, max_bytes)) {
        uint8_t *data = NEW_ARRAY(uint8_t, room + 1);
        enum libdeflate_result result = unpack_into(packed, packed_bytes, data, room, bytes);
        if (result == LIBDEFLATE_SUCCESS) {
            data[*bytes] = 0; /* it may have written ahead */
            return data;
        }
        free(data);
        if (result != LIBDEFLATE_INSUFFICIENT_SPACE || room == max_bytes)
            return NULL;
    }
}
