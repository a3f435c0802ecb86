#include "daemon/store/overviews.h"

#include "daemon/store/maps.h"

#include <stdlib.h>

enum {
    BIN_S = 900, /* so that bins add up to the hours of any time zone */
};

void reply_add_query(cJSON *reply, const char *key, struct database *database, const char *sql,
                     struct values values)
{
    char *text = database_text(database, sql, values);
    cJSON_AddRawToObject(reply, key, text ? text : "null");
    free(text);
}

void overview_cages(struct database *database, cJSON *reply)
{
    reply_add_query(reply, "stored", database,
                    "SELECT json_group_array(json_object('cage', cage, 'preset', preset, "
                    "'dictionary', dictionary, "
                    "  'calls', (SELECT count(*) FROM calls WHERE calls.cage = heard.cage), "
                    "'listened_s', listened_s, "
                    "  'from', " ISO("first") ", 'to', " ISO(
                        "last") ")) "
                                "FROM (SELECT max(recording) AS recording, round(sum(to_s - "
                                "from_s), 1) AS listened_s, "
                                "  min(from_time) AS first, max(to_time) AS last FROM listening "
                                "JOIN recordings USING (recording) "
                                "  GROUP BY cage) JOIN recordings AS heard USING (recording)",
                    NO_VALUES);
}

void overview_activity(struct database *database, const struct call_query *query, cJSON *reply)
{
    struct values values =
        VALUES(TEXT(query->cage), REAL(query->from_s), REAL(query->to_s), WHOLE(BIN_S));
    json_add_whole(reply, "bin_s", BIN_S);
    reply_add_query(
        reply, "counts", database,
        "SELECT json_group_array(json_array(bin, label, n)) FROM ("
        "  SELECT CAST(time / ?4 AS INTEGER) * ?4 AS bin, label, count(*) AS n FROM labelled_calls "
        "  WHERE cage = ?1 AND time >= ?2 AND time < ?3 AND NOT rejected GROUP BY 1, 2)",
        values);
    /* A stretch's seconds of audio are shared among the bins that its times cover. */
    reply_add_query(reply, "listened", database,
                    "WITH RECURSIVE parts(bin, first, last, pace) AS ("
                    "  SELECT CAST(max(from_time, ?2) / ?4 AS INTEGER) * ?4, max(from_time, ?2), "
                    "min(to_time, ?3), "
                    "    (to_s - from_s) / (to_time - from_time) FROM listening JOIN recordings "
                    "USING (recording) "
                    "  WHERE cage = ?1 AND min(to_time, ?3) > max(from_time, ?2) "
                    "  UNION ALL SELECT bin + ?4, bin + ?4, last, pace FROM parts WHERE bin + ?4 < "
                    "last LIMIT 1000000) "
                    "SELECT json_group_array(json_array(bin, seconds)) FROM ("
                    "  SELECT bin, round(sum((min(last, bin + ?4) - first) * pace), 3) AS seconds "
                    "FROM parts GROUP BY bin)",
                    values);
}

void overview_snapshot(struct database *database, const char *cage, double time_s, cJSON *reply)
{
    char *event = stored_map_snapshot(database, cage, &time_s);
    cJSON_AddRawToObject(reply, "map", event ? event : "null");
    json_add_time(reply, "time", event ? time_s : NAN);
    json_add_time(reply, "from",
                  database_number(database, "SELECT min(time) FROM map_snapshots WHERE cage = ?",
                                  VALUES(TEXT(cage))));
    json_add_time(reply, "to",
                  database_number(database, "SELECT max(time) FROM map_snapshots WHERE cage = ?",
                                  VALUES(TEXT(cage))));
    free(event);
}
