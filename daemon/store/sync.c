#include "daemon/store/sync.h"

#include "daemon/store/stretches.h"
#include "daemon/store/trials.h"

void transaction_add_pulse(struct transaction *transaction, const struct pulse *pulse)
{
    transaction_set_event(transaction, saved_event_of_pulse(pulse));
    transaction_add(transaction,
                    "REPLACE INTO pulses (recording, onset_s, offset_s, time) VALUES (?, ?, ?, ?)",
                    VALUES(WHOLE(pulse->recording), REAL(rounded(pulse->onset_s, ONSET_DECIMALS)),
                           REAL(rounded(pulse->offset_s, ONSET_DECIMALS)),
                           REAL(rounded(pulse->time_s, TIME_DECIMALS))));
}

void transaction_set_clock(struct transaction *transaction, const struct clock_rows *spans)
{
    static const char *const statements[] = {
        "DELETE FROM marks WHERE recording = ?1 AND clock = ?2 AND ?3 NOT NULL",
        "DELETE FROM clocks WHERE recording = ?1 AND clock = ?2 AND ?3 NOT NULL",
        ("REPLACE INTO clocks (recording, clock, from_s, to_s, clock_s, rate) "
         "SELECT ?1, ?2, value ->> 0, value ->> 1, value ->> 2, value ->> 3 FROM json_each(?3)"),
    };
    struct values values = VALUES(WHOLE(spans->recording), TEXT(spans->clock), TEXT(spans->json));
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        transaction_add(transaction, statements[i], values);
}

void transaction_add_marks(struct transaction *transaction, const struct clock_rows *marks)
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

double *stored_pulse_onsets_s(struct database *database, uint64_t recording, size_t *count)
{
    return database_numbers(database,
                            "SELECT onset_s FROM pulses WHERE recording = ? ORDER BY onset_s",
                            VALUES(WHOLE(recording)), count);
}
