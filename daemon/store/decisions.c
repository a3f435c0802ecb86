#include "daemon/store/decisions.h"

void transaction_add_decision(struct transaction *transaction, const struct decision *decision)
{
    bool fires = outcome_fires(decision->outcome);
    if (fires)
        transaction_set_event(transaction, saved_event_of_decision(TOPIC_TRIGGER, decision));
    transaction_add(
        transaction,
        "INSERT INTO decisions (recording, fired_s, trigger, call, seq, cage, rule, onset_s, time, "
        "  outcome, pitch_hz, level_dbfs, min_hz, max_hz, label, name, confidence, output, "
        "  delivery, delay_ms, retracted) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        VALUES(WHOLE(decision->recording), REAL(rounded(decision->fired_s, ONSET_DECIMALS)),
               TEXT(decision->trigger), WHOLE(decision->call), fires ? SEQ : ID(0),
               TEXT(decision->cage.name), WHOLE(decision->rule),
               REAL(rounded(decision->onset_s, ONSET_DECIMALS)),
               REAL(rounded(decision->time_s, TIME_DECIMALS)),
               TEXT(trigger_outcome_names[decision->outcome]), REAL(rounded(decision->pitch_hz, 1)),
               REAL(rounded(decision->level_dbfs, 1)), REAL(rounded(decision->min_hz, 1)),
               REAL(rounded(decision->max_hz, 1)), ID(decision->label), TEXT(decision->name),
               REAL(rounded(decision->confidence, SIMILARITY_DECIMALS)), TEXT(decision->output),
               TEXT(delivery_names[decision->delivery]), REAL(rounded(decision->delay_ms, 2)),
               WHOLE(decision->is_retracted)));
}

void transaction_retract_decision(struct transaction *transaction, const struct decision *decision)
{
    if (outcome_fires(decision->outcome))
        transaction_set_event(transaction,
                              saved_event_of_decision(TOPIC_TRIGGER_RETRACT, decision));
    transaction_add(transaction,
                    "UPDATE decisions SET retracted = 1 "
                    "WHERE recording = ? AND fired_s = ? AND trigger = ? AND call = ?",
                    VALUES(WHOLE(decision->recording),
                           REAL(rounded(decision->fired_s, ONSET_DECIMALS)),
                           TEXT(decision->trigger), WHOLE(decision->call)));
}

void transaction_add_rule(struct transaction *transaction, uint64_t rule, const char *trigger,
                          const char *settings)
{
    transaction_add(transaction,
                    "INSERT OR IGNORE INTO rules (rule, trigger, settings) VALUES (?, ?, ?)",
                    VALUES(WHOLE(rule), TEXT(trigger), TEXT(settings)));
}

#define FIRINGS_SQL "FROM decisions WHERE cage = ? AND trigger = ? AND seq NOT NULL"

struct trigger_past stored_trigger_past(struct database *database, const char *cage,
                                        const struct trigger_config *trigger)
{
    struct values which = VALUES(TEXT(cage), TEXT(trigger->name.text));
    const struct rule *rule = &trigger->rule;
    struct trigger_past past = {
        .n_fired = database_whole(database, "SELECT count(*) " FIRINGS_SQL, which),
        .last_fired_time_s = database_number(
            database, "SELECT time " FIRINGS_SQL " ORDER BY call DESC LIMIT 1", which)};
    past.pitches_hz =
        database_numbers(database,
                         "SELECT pitch_hz FROM ("
                         "  SELECT call, pitch_hz FROM decisions JOIN rules USING (rule, trigger) "
                         "  WHERE cage = ? AND trigger = ? AND pitch_hz NOT NULL AND NOT retracted "
                         "    AND settings ->> 'type' IS ? AND settings ->> 'after' IS ? "
                         "    AND CAST(settings ->> 'at_ms' AS REAL) IS ? "
                         "  ORDER BY call DESC LIMIT ?) "
                         "ORDER BY call",
                         VALUES(TEXT(cage), TEXT(trigger->name.text), TEXT(rule->type),
                                TEXT(rule->after), REAL(rule->at_ms), WHOLE(rule->n_renditions)),
                         &past.n_pitches);
    return past;
}
