#include "daemon/store/maps.h"

#include "daemon/store/packing.h"
#include "daemon/system/log.h"

#include <stdlib.h>

enum {
    MAX_MAP_BYTES = 16 << 20,
};

/* The points are stored as they lie in memory, which is alike on every little-endian machine. */
_Static_assert(sizeof(struct map_point) == 88, "the store's layout of a map has changed");

void transaction_add_map_snapshot(struct transaction *transaction, const struct message *event,
                                  double time_s)
{
    struct value packed = pack(event->text, event->bytes);
    transaction_add(transaction, "INSERT INTO map_snapshots (cage, time, event) VALUES (?, ?, ?)",
                    VALUES(TEXT(event->cage.name), REAL(time_s), packed));
    free((void *)packed.data);
}

void transaction_add_map_state(struct transaction *transaction, const char *cage,
                               enum preset preset, const struct map_view *view)
{
    struct value points = pack(view->points, view->n * sizeof *view->points);
    struct value places = pack(view->places, view->n * sizeof *view->places);
    transaction_add(transaction,
                    "REPLACE INTO map_states "
                    "  (cage, preset, step, first_slice, dimensions, points, places) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?)",
                    VALUES(TEXT(cage), TEXT(preset_names[preset]), WHOLE(view->step),
                           WHOLE(view->first_slice), WHOLE(view->dimensions), points, places));
    free((void *)points.data);
    free((void *)places.data);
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
    bool is_whole =
        points && places && n * sizeof *points == point_bytes && n * sizeof *places == place_bytes;
    for (size_t i = 0; is_whole && i < n; i++)
        is_whole = isfinite(places[i][0] + places[i][1] + places[i][2]);
    if (is_whole)
        map_resume(map, &(struct map_view){.step = row_whole(rows, 0),
                                           .first_slice = row_whole(rows, 1),
                                           .n = n,
                                           .dimensions = sqlite3_column_int(rows, 2),
                                           .points = points,
                                           .places = places});
    else
        log_warning("cage %s: its saved map is damaged, so it begins a new one", cage);
    free(points);
    free(places);
}

struct map_snapshot stored_map_snapshot(struct database *database, const char *cage, double time_s)
{
    struct map_snapshot snapshot = {
        .time_s = NAN,
        .first_time_s = database_number(
            database, "SELECT min(time) FROM map_snapshots WHERE cage = ?", VALUES(TEXT(cage))),
        .last_time_s = database_number(
            database, "SELECT max(time) FROM map_snapshots WHERE cage = ?", VALUES(TEXT(cage))),
    };
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT time, event FROM map_snapshots WHERE cage = ? AND time <= ? "
                       "ORDER BY time DESC LIMIT 1",
                       VALUES(TEXT(cage), REAL(fmax(time_s, snapshot.first_time_s))));
    if (database_row(database, rows))
        snapshot.event = unpack(rows, 1, MAX_MAP_BYTES, &(size_t){0});
    if (snapshot.event)
        snapshot.time_s = row_number(rows, 0);
    return snapshot;
}
