#include "daemon/store/maps.h"

#include "daemon/store/packing.h"

#include <stdlib.h>

enum {
    MAX_MAP_BYTES = 16 << 20,
};

/* The points are stored as they lie in memory, which is alike on every little-endian machine. */
_Static_assert(sizeof(struct map_point) == 88, "the store's layout of a map has changed");

struct transaction *transaction_of_map_snapshot(const struct message *event, double time_s)
{
    struct transaction *transaction = transaction_create(NULL);
    struct value packed = pack(event->text, event->bytes);
    transaction_add(transaction, "INSERT INTO map_snapshots VALUES (?, ?, ?)",
                    VALUES(TEXT(event->cage), REAL(time_s), packed));
    free((void *)packed.data);
    return transaction;
}

struct transaction *transaction_of_map_state(const char *cage, enum preset preset,
                                             const struct map_view *view)
{
    struct transaction *transaction = transaction_create(NULL);
    struct value points = pack(view->points, view->n * sizeof *view->points);
    struct value places = pack(view->places, view->n * sizeof *view->places);
    transaction_add(transaction, "INSERT OR REPLACE INTO map_states VALUES (?, ?, ?, ?, ?, ?, ?)",
                    VALUES(TEXT(cage), TEXT(preset_names[preset]), WHOLE(view->step),
                           WHOLE(view->first_slice), WHOLE(view->dimensions), points, places));
    free((void *)points.data);
    free((void *)places.data);
    return transaction;
}

void stored_map_resume(struct database *database, const char *cage, enum preset preset,
                       struct map *map)
{
    sqlite3_stmt *rows = database_query(database,
                                        "SELECT step, first_slice, dimensions, points, places "
                                        "FROM map_states WHERE cage = ? AND preset = ?",
                                        VALUES(TEXT(cage), TEXT(preset_names[preset])));
    if (!database_row(database, rows))
        return;
    size_t point_bytes;
    size_t place_bytes;
    struct map_point *points = unpack(rows, 3, MAX_MAP_BYTES, &point_bytes);
    place *places = unpack(rows, 4, MAX_MAP_BYTES, &place_bytes);
    size_t n = point_bytes / sizeof *points;
    if (points && places && n == place_bytes / sizeof *places)
        map_resume(map, &(struct map_view){.step = row_whole(rows, 0),
                                           .first_slice = row_whole(rows, 1),
                                           .n = n,
                                           .dimensions = sqlite3_column_int(rows, 2),
                                           .points = points,
                                           .places = places});
    else
        database_report_damage(database, "a map");
    free(points);
    free(places);
}

char *stored_map_snapshot(struct database *database, const char *cage, double *time_s)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT time, event FROM map_snapshots WHERE cage = ?1 AND time <= "
        "max(?2, (SELECT min(time) FROM map_snapshots WHERE cage = ?1)) ORDER BY time DESC LIMIT 1",
        VALUES(TEXT(cage), REAL(*time_s)));
    if (!database_row(database, rows))
        return NULL;
    *time_s = row_number(rows, 0);
    size_t bytes;
    return unpack(rows, 1, MAX_MAP_BYTES, &bytes);
}
