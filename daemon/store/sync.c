#include "daemon/store/sync.h"

#include "daemon/store/stretches.h"
#include "daemon/store/trials.h"

#include <string.h>

void transaction_add_pulse(struct transaction *transaction, const struct pulse *pulse)
{
    transaction_set_event(transaction, saved_event_of_pulse(pulse));
    transaction_add(transaction,
                    "REPLACE INTO pulses (recording, onset_s, offset_s, time) VALUES (?, ?, ?, ?)",
                    VALUES(WHOLE(pulse->recording), REAL(rounded(pulse->onset_s, ONSET_DECIMALS)),
                           REAL(rounded(pulse->offset_s, ONSET_DECIMALS)),
                           REAL(rounded(pulse->time_s, TIME_DECIMALS))));
}

static void remove_clock(struct transaction *transaction, const struct clock_rows *rows)
{
    struct values values = VALUES(WHOLE(rows->recording), TEXT(rows->clock));
    transaction_add(transaction, "DELETE FROM marks WHERE recording = ? AND clock = ?", values);
    transaction_add(transaction, "DELETE FROM clocks WHERE recording = ? AND clock = ?", values);
}

static void add_spans(struct transaction *transaction, const struct clock_rows *spans)
{
    transaction_add(
        transaction,
        "REPLACE INTO clocks (recording, clock, from_s, to_s, clock_s, rate) "
        "SELECT ?1, ?2, value ->> 0, value ->> 1, value ->> 2, value ->> 3 FROM json_each(?3)",
        VALUES(WHOLE(spans->recording), TEXT(spans->clock), TEXT(spans->json)));
}

static void add_marks(struct transaction *transaction, const struct clock_rows *marks)
{
    transaction_add(
        transaction,
        "INSERT INTO marks (mark, cage, time, text, recording, at_s, clock) "
        "SELECT " NEXT_MARK_SQL " + key, cage, " TIME_AT_SQL(
            "?1", "(value ->> 0)") ", "
                                   "  value ->> 1, ?1, value ->> 0, ?2 FROM json_each(?3), "
                                   "recordings WHERE recording = ?1",
        VALUES(WHOLE(marks->recording), TEXT(marks->clock), TEXT(marks->json)));
}

static bool continues_spans(const struct clock_rows *before, const struct clock_rows *spans)
{
    return !before->are_marks && before->recording == spans->recording &&
           strcmp(before->clock, spans->clock) == 0;
}

void transaction_change_clocks(struct transaction *transaction, const struct clock_change *change)
{
    for (size_t i = 0; i < change->n; i++) {
        const struct clock_rows *rows = &change->parts[i];
        if (!rows->are_marks && !(i && continues_spans(rows - 1, rows)))
            remove_clock(transaction, rows);
        (rows->are_marks ? add_marks : add_spans)(transaction, rows);
    }
}

bool stored_clock_has_more(struct database *database, uint64_t recording, const char *clock,
                           const char *requests)
{
    /* A span is known by its start, since its end moves on while a cage is being recorded. */
    return database_has_row(
        database,
        "SELECT 1 FROM clocks WHERE recording = ?1 AND clock = ?2 AND (from_s, clock_s) NOT IN ("
        "  SELECT own.value ->> 0, own.value ->> 2"
        "  FROM json_each(?3) AS part, json_each(part.value, '$.spans') AS own) "
        "UNION ALL "
        "SELECT 1 FROM marks WHERE recording = ?1 AND clock = ?2 AND (at_s, text) NOT IN ("
        "  SELECT own.value ->> 0, own.value ->> 1"
        "  FROM json_each(?3) AS part, json_each(part.value, '$.marks') AS own)",
        VALUES(WHOLE(recording), TEXT(clock), TEXT(requests)));
}

bool stored_has_pulses(struct database *database, uint64_t recording)
{
    return database_has_row(database, "SELECT 1 FROM pulses WHERE recording = ?",
                            VALUES(WHOLE(recording)));
}

double *stored_pulse_onsets_s(struct database *database, uint64_t recording, size_t *count)
{
    return database_numbers(database,
                            "SELECT onset_s FROM pulses WHERE recording = ? ORDER BY onset_s",
                            VALUES(WHOLE(recording)), count);
}
