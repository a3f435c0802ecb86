#include "daemon/study/rarefied.h"

void rarefied_save(struct database *database, struct rarefied_sample sample, const char *statistic,
                   double value)
{
    database_run(database,
                 "INSERT INTO rarefied (\"group\", animal, statistic, value, n, run_length) "
                 "SELECT \"group\", animal, ?, ?, ?, ? FROM batches WHERE batch = ?",
                 VALUES(TEXT(statistic), REAL(value), WHOLE(sample.n_items), ID(sample.run_length),
                        WHOLE(sample.batch)));
}
