#include "daemon/store/migrations.h"

#include "daemon/system/embedded.h"

#include <assert.h>
#include <stdlib.h>

enum {
    APPLICATION_ID = 0x73716b64, /* "sqkd" */
};

/* In order. Each name starts with its number. */
extern const struct embedded_file migration_files[];

int schema_newest_version(void)
{
    int count = 0;
    while (migration_files[count].name)
        count++;
    return count;
}

bool schema_read_version(struct database *database, int *version, struct error *error)
{
    bool is_empty = database_number(database, "SELECT count(*) FROM sqlite_schema", NO_VALUES) == 0;
    double application = database_number(database, "PRAGMA application_id", NO_VALUES);
    double found = database_number(database, "PRAGMA user_version", NO_VALUES);
    if (database_check(database, error))
        return false;
    *version = is_empty ? 0 : (int)found;
    if (!is_empty && (application != APPLICATION_ID || found < 1))
        return error_set(error, "%s is not a squeakd store, and was left as it is",
                         database_path(database));
    return *version <= schema_newest_version() ||
           error_set(error,
                     "%s was made by a newer squeakd (store version %d, and this one knows %d), "
                     "and was left as it is",
                     database_path(database), *version, schema_newest_version());
}

/* One transaction takes all the steps, so a store is either upgraded or still fit for its release.
 */
void schema_migrate(struct database *database, int version)
{
    if (!migration_files[version].name)
        return;
    database_script(database, "BEGIN IMMEDIATE");
    for (const struct embedded_file *file = migration_files + version; file->name; file++) {
        assert(strtol(file->name, NULL, 10) == file - migration_files + 1);
        database_script(database, file->text);
    }
    char *script = memory_format("PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                                 APPLICATION_ID, schema_newest_version());
    database_script(database, script);
    free(script);
}
