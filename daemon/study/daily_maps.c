#include "daemon/study/stages.h"

#include "daemon/map/map_feed.h"
#include "daemon/store/recordings.h"

#include <math.h>

enum {
    MAX_ANIMALS = 4,
    MAX_DAYS = 8, /* spread evenly from the first to the last */
};

/* A day with few calls leaves some of the day before in the window, and those are left out. */
static void save_dots(struct database *database, struct map_view view, const char *day)
{
    struct trajectory own = {0};
    for (size_t i = 0; i < view.n; i++) {
        if (i == own.end)
            own = trajectory_from(view.points, i, view.n);
        double progress = (view.points[i].position + 0.5) / (view.points[own.end - 1].position + 1);
        database_run(
            database,
            "INSERT INTO maps (\"group\", animal, day, call, type, name, x, y, z, progress) "
            "SELECT \"group\", animal, day, call, type, any_name, round(?, 2), round(?, 2), "
            "  round(?, 2), round(?, 3) FROM chosen_calls WHERE call = ? AND day IS ?",
            VALUES(REAL(view.places[i][0]), REAL(view.places[i][1]),
                   REAL(view.dimensions == 3 ? view.places[i][2] : NAN), REAL(progress),
                   WHOLE(view.points[i].call), TEXT(day)));
    }
}

static void map_day(struct study *study, struct map_feed *feed, const struct map_config *config,
                    const char *animal, const char *day)
{
    struct database *database = study->database;
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT " PATCH_COLUMNS_SQL ", max(label, 0), time FROM ("
        "  SELECT call, duration_ms, label, time, "
        "    sum(duration_ms) OVER (ORDER BY call DESC) - duration_ms AS later_ms "
        "  FROM (SELECT * FROM chosen_calls WHERE NOT cut_short AND piece IN ("
        "    SELECT rowid FROM chosen WHERE animal = ?1 AND keys ->> 'day' IS ?2) "
        "    ORDER BY call DESC LIMIT ?5)) "
        "CROSS JOIN patches USING (call) WHERE later_ms <= ?3 AND grid = ?4 ORDER BY call",
        VALUES(TEXT(animal), TEXT(day), WHOLE(config->window_slices * SLICE_MS),
               WHOLE(GRID_VERSION), WHOLE(config->window_slices)));
    for (struct stored_patch call;
         database_row(database, rows) && row_stored_patch(database, rows, &call);)
        map_feed_add(feed, &call);
    map_feed_step(feed);
    save_dots(database, map_view(feed->map.map), day);
}

static void map_animal(struct study *study, const char *animal, enum preset preset)
{
    double recording =
        database_number(study->database, "SELECT max(recording) FROM chosen WHERE animal = ?",
                        VALUES(TEXT(animal)));
    struct map_config config = study_part_of(study, recording)->config->map;
    if (!config.enabled)
        return;
    struct map_feed feed = {.map = cage_map_create(cage_id_of("report", ""), preset, &config, NULL),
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

/* Adds the call of median duration for each type in each day's map. That call is seldom a
 * fragment, or two calls run together. */
static void add_examples(struct database *database, cJSON *list)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT " PATCH_COLUMNS_SQL ", type, preset FROM ("
        "  SELECT call, duration_ms, type, label, piece, "
        "    row_number() OVER (kind ORDER BY duration_ms, call) AS rank, count(*) OVER kind AS n "
        "  FROM chosen_calls WHERE call IN (SELECT call FROM maps) "
        "  WINDOW kind AS (PARTITION BY animal, day, type)) "
        "CROSS JOIN patches USING (call) "
        "CROSS JOIN (SELECT chosen.rowid AS piece, preset FROM chosen JOIN recordings "
        "  USING (recording)) USING (piece) "
        "WHERE rank = n / 2 + 1 ORDER BY label > 0 DESC, label",
        NO_VALUES);
    for (struct patch patch; database_row(database, rows) && row_patch(database, rows, &patch);) {
        const struct detector_config *grid =
            &preset_detectors[row_preset(database, rows, N_PATCH_COLUMNS_SQL + 1)];
        cJSON *json = json_append_object(list);
        json_add_rounded(json, "call", row_number(rows, 0), 0);
        json_add_text(json, "type", row_text_or_null(rows, N_PATCH_COLUMNS_SQL));
        json_add_rounded(json, "duration_ms", patch.duration_ms, 1);
        json_add_rounded(json, "low_hz", grid->grid_low_hz, 0);
        json_add_rounded(json, "high_hz", grid->grid_high_hz, 0);
        json_add_bytes(json, "patch", patch.cells, PATCH_CELLS);
    }
}

void daily_maps_compute(struct study *study, cJSON *examples)
{
    /* With one day, there is nothing to follow, and one animal will do. */
    sqlite3_stmt *rows = database_query(
        study->database,
        "SELECT animal, (SELECT preset FROM chosen JOIN recordings USING (recording) "
        "WHERE animal = batches.animal) FROM batches GROUP BY 1 "
        "ORDER BY count(DISTINCT day) > 1 DESC, sum(n) DESC, 1 "
        "LIMIT iif(EXISTS (SELECT 1 FROM batches GROUP BY animal "
        "  HAVING min(day) < max(day)), ?, 1)",
        VALUES(WHOLE(MAX_ANIMALS)));
    while (database_row(study->database, rows))
        map_animal(study, row_text(rows, 0), row_preset(study->database, rows, 1));
    add_examples(study->database, examples);
}
