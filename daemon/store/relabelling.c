#include "daemon/store/relabelling.h"

#include "daemon/store/edits.h"
#include "proto/json.h"

#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

char *labels_json(const struct dictionary *dictionary)
{
    int *labels = NEW_ARRAY(int, dictionary->n_entries);
    for (size_t i = 0; i < dictionary->n_entries; i++)
        labels[i] = dictionary->entries[i].label;
    qsort(labels, dictionary->n_entries, sizeof *labels, by_value);
    char *text = json_finish(cJSON_CreateIntArray(labels, (int)dictionary->n_entries));
    free(labels);
    return text;
}

/* Labelling all of a daemon's calls at every version would take ever longer. While the types stay
 * the same, a version moves only their borders. So after the first versions, it is done whenever
 * their number has grown by a quarter, which labels each call about five times in all. */
enum {
    ALWAYS_FOLLOWED_VERSIONS = 32,
    GROWTH_ONE_IN = 4,
};

bool stored_labels_are_behind(struct database *database, const struct dictionary *newest)
{
    char *labels = labels_json(newest);
    bool is_behind = database_has_row(
        database,
        "SELECT 1 FROM dictionaries, store_kind WHERE dictionary = ?1 AND labelled_version IS NOT ?2 "
        "  AND (labelled_version IS NULL OR labelled_types IS NOT ?3 OR NOT is_live "
        "    OR ?5 * (?2 - labelled_version) >= labelled_version - ?4)",
        VALUES(TEXT(newest->id), WHOLE(newest->version), TEXT(labels),
               WHOLE(ALWAYS_FOLLOWED_VERSIONS), WHOLE(GROWTH_ONE_IN)));
    free(labels);
    return is_behind;
}

void transaction_note_ended_types(struct transaction *transaction, const struct dictionary *version)
{
    char *labels = labels_json(version);
    transaction_add(
        transaction,
        "UPDATE types SET has_ended = label NOT IN (SELECT value FROM json_each(?2)) "
        "WHERE dictionary = ?1 AND ?3 >= (SELECT max(version) FROM versions WHERE dictionary = ?1)",
        VALUES(TEXT(version->id), TEXT(labels), WHOLE(version->version)));
    free(labels);
}

void transaction_note_labelled(struct transaction *transaction, const struct dictionary *version)
{
    char *labels = labels_json(version);
    transaction_add(transaction,
                    "UPDATE dictionaries SET labelled_version = ?2, labelled_types = ?3 "
                    "WHERE dictionary = ?1 AND coalesce(labelled_version <= ?2, 1)",
                    VALUES(TEXT(version->id), WHOLE(version->version), TEXT(labels)));
    free(labels);
    transaction_note_ended_types(transaction, version);
    transaction_follow_user_labels(transaction, version->id);
    /* A call that was cut short has no patch to label it by. It follows its type, and loses its
     * label if that has split or ended. */
    transaction_add(
        transaction,
        "WITH RECURSIVE current (label) AS MATERIALIZED ("
        "  SELECT value FROM dictionaries, json_each(labelled_types) WHERE dictionary = ?1), "
        "descent (origin, label) AS ("
        "  SELECT learned_label, learned_label FROM calls WHERE dictionary = ?1 AND cut_short "
        "  UNION SELECT origin, to_label FROM descent JOIN lineage "
        "    ON dictionary = ?1 AND from_label = label WHERE label NOT IN current) "
        "UPDATE calls SET learned_label = (SELECT min(label) FROM descent "
        "  WHERE origin = learned_label AND label IN current GROUP BY origin HAVING count(*) = 1) "
        "WHERE dictionary = ?1 AND cut_short AND learned_label NOT IN current AND version <= ?2",
        VALUES(TEXT(version->id), WHOLE(version->version)));
}

/* Of several descendants, a call takes the one that the dictionary gives it, or else the first. */
void transaction_follow_user_labels(struct transaction *transaction, const char *id)
{
    transaction_add(
        transaction,
        "WITH RECURSIVE current (label) AS MATERIALIZED ("
        "  SELECT value FROM dictionaries, json_each(labelled_types) WHERE dictionary = ?1), "
        "descent (origin, label) AS ("
        "  SELECT user_label, user_label FROM calls WHERE dictionary = ?1 AND user_label NOT NULL "
        "  UNION SELECT origin, to_label FROM descent JOIN lineage "
        "    ON dictionary = ?1 AND from_label = label WHERE label NOT IN current), "
        "heirs AS MATERIALIZED (SELECT * FROM descent WHERE label IN current AND label <> origin) "
        "UPDATE calls SET user_label = iif((user_label, learned_label) IN heirs, learned_label, "
        "  (SELECT min(label) FROM heirs WHERE origin = user_label)) "
        "WHERE dictionary = ?1 AND user_label NOT NULL AND user_label IN (SELECT origin FROM heirs)",
        VALUES(TEXT(id)));
}

/* Names spread through merged types, so those count too. */
#define EXAMPLES_TEXT_SQL                                                                          \
    "SELECT group_concat(call || ' ' || quote(example_name)) || coalesce(("                        \
    "  SELECT ';' || group_concat(label || '>' || announced_as) FROM types "                       \
    "  WHERE dictionary = ?1 AND label <> announced_as), '') FROM (" EXAMPLES_SQL ")"

char *stored_examples_text(struct database *database, const char *id)
{
    return database_text(database, EXAMPLES_TEXT_SQL, VALUES(TEXT(id)));
}

bool stored_names_are_behind(struct database *database, const char *id)
{
    return database_has_row(database,
                            "SELECT 1 FROM dictionaries WHERE dictionary = ?1 "
                            "  AND spread_examples IS NOT (" EXAMPLES_TEXT_SQL ")",
                            VALUES(TEXT(id)));
}

bool stored_names_are_earlier(struct database *database, const char *id)
{
    return database_has_row(database,
                            "SELECT 1 FROM dictionaries WHERE dictionary = ? "
                            "  AND spread_examples = 'earlier'",
                            VALUES(TEXT(id)));
}

void transaction_note_names_spread(struct transaction *transaction, const char *id,
                                   const char *examples_text)
{
    transaction_add(transaction, "UPDATE dictionaries SET spread_examples = ? WHERE dictionary = ?",
                    VALUES(TEXT(examples_text), TEXT(id)));
}

void transaction_note_calls_added(struct transaction *transaction)
{
    transaction_add(transaction,
                    "UPDATE dictionaries SET labelled_version = NULL, "
                    "  spread_examples = iif(spread_examples NOT NULL, 'unknown', NULL)",
                    NO_VALUES);
}
