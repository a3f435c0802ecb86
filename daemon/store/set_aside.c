#include "daemon/store/set_aside.h"

#include "proto/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool failure_is_lasting(int failure)
{
    return failure == SQLITE_CONSTRAINT || failure == SQLITE_ERROR || failure == SQLITE_MISMATCH ||
           failure == SQLITE_TOOBIG || failure == SQLITE_CORRUPT;
}

bool set_aside(const char *folder, const struct transaction *transaction, const char *cause,
               double time_s)
{
    char *path = memory_format("%s/" SET_ASIDE_FILE, folder);
    FILE *file = fopen(path, "ae");
    free(path);
    if (!file)
        return false;
    cJSON *json = transaction_json(transaction);
    json_add_time(json, "time", time_s);
    json_add_text(json, "cause", cause);
    char *line = json_finish(json);
    bool is_written =
        fprintf(file, "%s\n", line) > 0 && fflush(file) == 0 && fsync(fileno(file)) == 0;
    free(line);
    return fclose(file) == 0 && is_written;
}
