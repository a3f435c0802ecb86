#include "daemon/study/daily_maps.h"

#include "daemon/map/map_feed.h"
#include "daemon/store/recordings.h"

enum {
    MAX_ANIMALS = 4,
    MAX_DAYS = 8, /* spread evenly from the first to the last */
};

static void map_day(struct study *study, struct map_feed *feed, const struct map_config *config,
                    const char *animal, const char *day)
{
    struct database *database = study->database;
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT " PATCH_COLUMNS_SQL ", max(label, 0), time FROM ("
        "  SELECT call, duration_ms, label, time, "
        "    sum(duration_ms) OVER (ORDER BY call DESC) - duration_ms AS later_ms "
        "  FROM (SELECT * FROM heard WHERE piece IN ("
        "    SELECT rowid FROM chosen WHERE animal = ?1 AND keys ->> 'day' IS ?2) "
        "    ORDER BY call DESC LIMIT ?5)) "
        "CROSS JOIN patches USING (call) WHERE later_ms <= ?3 AND grid = ?4 ORDER BY call",
        VALUES(TEXT(animal), TEXT(day), WHOLE(config->window_slices * SLICE_MS),
               WHOLE(GRID_VERSION), WHOLE(config->window_slices)));
    for (struct stored_patch call;
         database_row(database, rows) && row_stored_patch(database, rows, &call);)
        map_feed_add(feed, &call);
    map_feed_step(feed);
    /* A day with few calls leaves some of the day before in the window. */
    struct map_view view = map_view(feed->map.map);
    for (size_t i = 0; i < view.n; i++)
        database_run(database,
                     "INSERT INTO maps (\"group\", animal, day, call, x, y) "
                     "SELECT \"group\", animal, day, call, round(?, 2), round(?, 2) FROM heard "
                     "WHERE call = ? AND day IS ?",
                     VALUES(REAL(view.places[i][0]), REAL(view.places[i][1]),
                            WHOLE(view.points[i].call), TEXT(day)));
}

static void map_animal(struct study *study, const char *animal, enum preset preset)
{
    double recording =
        database_number(study->database, "SELECT max(recording) FROM chosen WHERE animal = ?",
                        VALUES(TEXT(animal)));
    struct map_config config = study_part_of(study, recording)->map;
    if (!config.enabled)
        return;
    config.dimensions = 2;
    struct map_feed feed = {
        .map = cage_map_create(cage_id_of("report", ""), preset, &config, NULL, NULL),
        .step_slices = SHOWN_STEP_SLICES};
    sqlite3_stmt *days = database_query(
        study->database,
        "SELECT day FROM ("
        "  SELECT day, row_number() OVER (ORDER BY length(day), day) - 1 AS rank, "
        "    count(*) OVER () - 1 AS last FROM batches WHERE animal = ?1 GROUP BY day) "
        "WHERE rank = 0 OR rank * ?2 / last > (rank - 1) * ?2 / last ORDER BY rank",
        VALUES(TEXT(animal), WHOLE(MAX_DAYS - 1)));
    while (database_row(study->database, days))
        map_day(study, &feed, &config, animal, row_text_or_null(days, 0));
    map_feed_free(&feed);
}

void daily_maps_compute(struct study *study)
{
    /* With one day, there is nothing to follow, and one animal will do. */
    sqlite3_stmt *rows = database_query(
        study->database,
        "SELECT animal, (SELECT preset FROM chosen JOIN recordings USING (recording) "
        "WHERE animal = batches.animal) FROM batches GROUP BY 1 "
        "ORDER BY count(DISTINCT day) > 1 DESC, sum(n) DESC, 1 "
        "LIMIT iif(EXISTS (SELECT 1 FROM batches GROUP BY animal HAVING min(day) < "
        "max(day)), ?, 1)",
        VALUES(WHOLE(MAX_ANIMALS)));
    while (database_row(study->database, rows))
        map_animal(study, row_text(rows, 0), row_preset(study->database, rows, 1));
}
