#include "daemon/audio/clips.h"

#include "core/numbers.h"
#include "daemon/audio/sound_file.h"
#include "daemon/store/open.h"
#include "daemon/store/training_sets.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <dirent.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CALLS_PER_FOLDER = 1000,
    MAX_CLIP_BYTES = 32 << 20,
    WAV_HEADER_BYTES = 44,
};

char *clip_path(const char *store_folder, uint64_t call)
{
    return memory_format("%s/clips/%" PRIu64 "/%" PRIu64 ".wav", store_folder,
                         call / CALLS_PER_FOLDER, call);
}

char *clip_read(const char *store_folder, uint64_t call, size_t *bytes)
{
    char *path = clip_path(store_folder, call);
    char *wav = file_read(path, MAX_CLIP_BYTES, bytes, &(struct error){0});
    free(path);
    return wav;
}

bool clip_write(const char *store_folder, const struct audio_chunk *chunk, struct error *error)
{
    char *path = clip_path(store_folder, chunk->call);
    SNDFILE *file = sound_file_create(path, SF_FORMAT_WAV, chunk->rate_hz, 1, error);
    bool is_written =
        file && sound_file_write_16_bits(file, chunk->finished, chunk->n_frames, error);
    if (file)
        sf_close(file);
    if (!is_written)
        unlink(path);
    free(path);
    return is_written;
}

size_t clip_frames(size_t bytes)
{
    return size_less(bytes, WAV_HEADER_BYTES) / 2;
}

double clip_size_mb(const struct audio_chunk *chunk)
{
    return (WAV_HEADER_BYTES + 2 * (double)chunk->n_frames) / 1e6;
}

struct clip_scan {
    struct database *database; /* NULL to measure without deleting */
    double wanted_mb, total_mb;
};

static int is_numbered(const struct dirent *entry)
{
    return entry->d_name[0] >= '0' && entry->d_name[0] <= '9';
}

/* Oldest first: folders and files are numbered by call. */
static void scan_folder(struct clip_scan *scan, const char *folder, int depth)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_numbered, versionsort);
    for (int i = 0; i < count; i++) {
        char *path = memory_format("%s/%s", folder, entries[i]->d_name);
        struct stat status;
        bool wants_more = scan->total_mb < scan->wanted_mb;
        if (wants_more && depth == 0)
            scan_folder(scan, path, 1);
        else if (wants_more && lstat(path, &status) == 0 &&
                 (!scan->database ||
                  (!stored_is_example(scan->database, strtoull(entries[i]->d_name, NULL, 10)) &&
                   unlink(path) == 0)))
            scan->total_mb += (double)status.st_size / 1e6;
        free(path);
        free(entries[i]);
    }
    free(entries);
    if (scan->database && depth > 0)
        rmdir(folder); /* fails unless it is empty */
}

static double scan_clips(const char *store_folder, struct clip_scan scan)
{
    char *folder = memory_format("%s/clips", store_folder);
    scan_folder(&scan, folder, 0);
    free(folder);
    return scan.total_mb;
}

double clips_size_mb(const char *store_folder)
{
    return scan_clips(store_folder, (struct clip_scan){.wanted_mb = INFINITY});
}

double clips_evict(const char *store_folder, double wanted_mb)
{
    struct error error;
    struct database *database = database_open_to_read(store_folder, &error);
    if (!database) {
        log_warning("cannot delete old clips: %s", error.message);
        return 0;
    }
    double freed_mb =
        scan_clips(store_folder,
                   (struct clip_scan){.database = database, .wanted_mb = wanted_mb, .total_mb = 0});
    database_close(database);
    return freed_mb;
}
