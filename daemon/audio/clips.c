#include "daemon/audio/clips.h"

#include "daemon/store/database.h"
#include "daemon/store/open.h"
#include "daemon/system/log.h"

#include <dirent.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CALLS_PER_FOLDER = 1000,
};

char *clip_path(const char *store_folder, uint64_t call)
{
    return memory_format("%s/clips/%" PRIu64 "/%" PRIu64 ".wav", store_folder,
                         call / CALLS_PER_FOLDER, call);
}

struct walk {
    struct database *database; /* NULL to measure without deleting */
    double wanted_mb, total_mb;
};

static int is_numbered(const struct dirent *entry)
{
    return entry->d_name[0] >= '0' && entry->d_name[0] <= '9';
}

static bool may_delete(const struct walk *walk, const char *name)
{
    /* A failed query gives NaN, and so keeps the clip. */
    return database_number(walk->database, "SELECT count(*) FROM examples WHERE call = ?",
                           VALUES(WHOLE(strtoll(name, NULL, 10)))) == 0;
}

/* Oldest first: folders and files are numbered by call. */
static void walk_folder(struct walk *walk, const char *folder, int depth)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_numbered, versionsort);
    for (int i = 0; i < count; i++) {
        char *path = memory_format("%s/%s", folder, entries[i]->d_name);
        struct stat status;
        bool wants_more = walk->total_mb < walk->wanted_mb;
        if (wants_more && depth == 0)
            walk_folder(walk, path, 1);
        else if (wants_more && lstat(path, &status) == 0 &&
                 (!walk->database || (may_delete(walk, entries[i]->d_name) && unlink(path) == 0)))
            walk->total_mb += (double)status.st_size / 1e6;
        free(path);
        free(entries[i]);
    }
    free(entries);
    if (walk->database && depth > 0)
        rmdir(folder); /* fails unless it is empty */
}

static double walk_clips(const char *store_folder, struct walk walk)
{
    char *folder = memory_format("%s/clips", store_folder);
    walk_folder(&walk, folder, 0);
    free(folder);
    return walk.total_mb;
}

double clips_size_mb(const char *store_folder)
{
    return walk_clips(store_folder, (struct walk){.wanted_mb = INFINITY});
}

double clips_evict(const char *store_folder, double wanted_mb)
{
    struct error error;
    struct database *database = database_open_to_read(store_folder, &error);
    if (!database) {
        log_warning("cannot delete old clips: %s", error.message);
        return 0;
    }
    double freed_mb = walk_clips(
        store_folder, (struct walk){.database = database, .wanted_mb = wanted_mb, .total_mb = 0});
    database_close(database);
    return freed_mb;
}
