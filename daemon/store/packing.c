#include "daemon/store/packing.h"

#include "core/numbers.h"

#include <stdlib.h>
#include <zlib.h>

struct value pack(const void *data, size_t bytes)
{
    /* A window no larger than the data: setting up the default one costs more than a patch does. */
    bool is_small = bytes <= 4096;
    z_stream stream = {.next_in = (Bytef *)data, .avail_in = (uInt)bytes};
    if (deflateInit2(&stream, 3, Z_DEFLATED, is_small ? 12 : 15, is_small ? 5 : 8,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        abort();
    stream.avail_out = (uInt)deflateBound(&stream, bytes);
    Bytef *packed = stream.next_out = NEW_ARRAY(Bytef, stream.avail_out);
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return BLOB(packed, stream.total_out);
}

bool unpack_exactly(const void *packed, size_t packed_bytes, void *data, size_t bytes)
{
    uLongf length = bytes;
    return uncompress(data, &length, packed, packed_bytes) == Z_OK && length == bytes;
}

void *unpack(sqlite3_stmt *row, int column, size_t max_bytes, size_t *bytes)
{
    const Bytef *packed = sqlite3_column_blob(row, column);
    uLong packed_bytes = (uLong)sqlite3_column_bytes(row, column);
    for (size_t room = size_min(1 << 18, max_bytes);; room = size_min(4 * room, max_bytes)) {
        Bytef *data = NEW_ARRAY(Bytef, room + 1);
        uLongf length = room;
        int result = uncompress(data, &length, packed, packed_bytes);
        *bytes = length;
        if (result == Z_OK)
            return data;
        free(data);
        if (result != Z_BUF_ERROR || room == max_bytes)
            return NULL;
    }
}
