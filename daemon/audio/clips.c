#include "daemon/audio/clips.h"

#include "core/numbers.h"
#include "daemon/audio/sound_file.h"
#include "daemon/store/calls.h"
#include "daemon/store/open.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <ctype.h>
#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CALLS_PER_FOLDER = 1000,
    USUAL_CLIP_BYTES = 256 << 10, /* at most */
    MAX_CLIP_BYTES = 32 << 20,
    N_FOLDERS_ALL_COUNTED = 24, /* the newest, for an estimate */
    N_FILES_MEASURED = 32,      /* in each folder, for that */
    /* The layout of a plain WAV file. A signature follows its samples. */
    RIFF_LENGTH_AT = 4,
    DATA_CHUNK_AT = 36,
    WAV_HEADER_BYTES = 44,
    SIGNATURE_BYTES = 48,
};

char *clip_name(uint64_t call)
{
    return memory_format("clips/%" PRIu64 "/%" PRIu64 ".wav", call / CALLS_PER_FOLDER, call);
}

static char *clip_path(const char *store_folder, uint64_t call)
{
    char *name = clip_name(call);
    char *path = memory_format("%s/%s", store_folder, name);
    free(name);
    return path;
}

/* The call whose clip would have this path, or 0. */
static uint64_t call_at(const char *path)
{
    uint64_t call = strtoull(basename(path), NULL, 10);
    char *name = clip_name(call);
    const char *end = path + size_less(strlen(path), strlen(name));
    bool fits = end > path && end[-1] == '/' && strcmp(end, name) == 0;
    free(name);
    return fits ? call : 0;
}

/* Of a file in the plain layout, its length up to the end of the samples; otherwise 0. */
static size_t plain_bytes(const char header[WAV_HEADER_BYTES])
{
    uint32_t data_bytes;
    memcpy(&data_bytes, header + DATA_CHUNK_AT + 4, sizeof data_bytes);
    return memcmp(header + DATA_CHUNK_AT, "data", 4) ? 0 : WAV_HEADER_BYTES + le32toh(data_bytes);
}

static bool is_plain(const char *path)
{
    char header[WAV_HEADER_BYTES];
    FILE *file = fopen(path, "re");
    bool is_so =
        file && fread(header, sizeof header, 1, file) && plain_bytes(header) == file_size(path);
    if (file)
        fclose(file);
    return is_so;
}

static bool is_clip(const char *path, bool may_be_unsigned)
{
    return (may_be_unsigned && is_plain(path)) || sound_file_is_signed(path);
}

/* The database may be NULL. */
static bool is_clip_of(struct database *database, const char *path, uint64_t call)
{
    return is_clip(path, database && stored_has_unsigned_clip(database, call));
}

bool clip_finder_finds(struct clip_finder *finder, const char *path)
{
    char *real_path = isdigit((unsigned char)*basename(path)) ? realpath(path, NULL) : NULL;
    uint64_t call = real_path ? call_at(real_path) : 0;
    for (int depth = 0; call && depth < 3; depth++)
        *strrchr(real_path, '/') = '\0';
    if (call && (!finder->store_folder || strcmp(finder->store_folder, real_path) != 0)) {
        clip_finder_free(finder);
        finder->store_folder = memory_text(real_path);
        finder->database = database_open_to_read(real_path, &(struct error){""});
    }
    free(real_path);
    return call && is_clip_of(finder->database, path, call);
}

void clip_finder_free(struct clip_finder *finder)
{
    free(finder->store_folder);
    database_close(finder->database);
}

char *clip_read(const char *store_folder, uint64_t call, bool may_be_unsigned, size_t *bytes)
{
    char *path = clip_path(store_folder, call);
    char *wav = is_clip(path, may_be_unsigned)
                    ? file_read(path, MAX_CLIP_BYTES, bytes, &(struct error){0})
                    : NULL;
    free(path);
    size_t wanted_bytes = wav && *bytes > WAV_HEADER_BYTES ? plain_bytes(wav) : 0;
    if (!wanted_bytes || wanted_bytes > *bytes) {
        free(wav);
        return NULL;
    }
    *bytes = wanted_bytes;
    uint32_t riff_length = htole32((uint32_t)(wanted_bytes - RIFF_LENGTH_AT - sizeof riff_length));
    memcpy(wav + RIFF_LENGTH_AT, &riff_length, sizeof riff_length);
    return wav;
}

char *clip_as_wav(const struct audio_chunk *chunk, size_t *bytes)
{
    uint32_t data_bytes = (uint32_t)(chunk->n_frames * sizeof *chunk->finished);
    struct {
        char riff[4];
        uint32_t riff_bytes;
        char wave_format[8];
        uint32_t format_bytes;
        uint16_t is_pcm, n_channels;
        uint32_t rate_hz, bytes_per_s;
        uint16_t bytes_per_frame, bits;
        char data[4];
        uint32_t data_bytes;
    } header = {{'R', 'I', 'F', 'F'},
                htole32(DATA_CHUNK_AT + data_bytes),
                {'W', 'A', 'V', 'E', 'f', 'm', 't', ' '},
                htole32(16),
                htole16(1),
                htole16(1),
                htole32(chunk->rate_hz),
                htole32(2 * chunk->rate_hz),
                htole16(2),
                htole16(16),
                {'d', 'a', 't', 'a'},
                htole32(data_bytes)};
    *bytes = sizeof header + data_bytes;
    char *wav = memory_uninitialised(*bytes, 1);
    memcpy(wav, &header, sizeof header);
    memcpy(wav + sizeof header, chunk->finished, data_bytes);
    return wav;
}

size_t clip_frames(size_t bytes)
{
    return size_less(bytes, WAV_HEADER_BYTES) / 2;
}

bool clip_has_room(const char *store_folder, uint64_t call, struct error *error)
{
    char *path = clip_path(store_folder, call);
    bool has_room =
        !file_size(path) || sound_file_is_signed(path) ||
        error_set(error, "%.600s is not from this store, so it stays, and that call has no clip",
                  path);
    free(path);
    return has_room;
}

/* The clip is written under another name, since a kill would otherwise leave an unsigned file. */
bool clip_write(const char *store_folder, const struct audio_chunk *chunk, struct error *error)
{
    char *path = clip_path(store_folder, chunk->call);
    char *partial_path = memory_format("%s" PARTIAL_ENDING, path);
    SNDFILE *file = sound_file_create(partial_path, SF_FORMAT_WAV, chunk->rate_hz, 1, error);
    if (!file) /* a thinning may have removed the folder, as empty, just after it was made */
        file = sound_file_create(partial_path, SF_FORMAT_WAV, chunk->rate_hz, 1, error);
    bool is_written =
        file && sound_file_write_16_bits(file, chunk->finished, chunk->n_frames, error);
    if (file) {
        sound_file_sign(file);
        sf_close(file);
    }
    is_written = is_written && (rename(partial_path, path) == 0 ||
                                error_set(error, "%s: %s", path, strerror(errno)));
    if (!is_written)
        unlink(partial_path);
    free(partial_path);
    free(path);
    return is_written;
}

double clip_size_mb(size_t n_frames)
{
    return (WAV_HEADER_BYTES + 2 * (double)n_frames + SIGNATURE_BYTES) / 1e6;
}

/* Goes over the files that lie where clips do, oldest first. */
struct clip_scan {
    bool (*visit)(struct clip_scan *scan, const char *path, uint64_t call); /* false ends it */
    bool removes;              /* and so clears away partial clips and empty folders too */
    struct database *database; /* may be NULL */
    const char *folder, *to_folder;
    uint64_t after_call;
    double reserve_mb;
    bool (*take)(void *user, uint64_t call, double size_mb);
    void *user;
    size_t count;
    struct error *error;
};

static int is_numbered(const struct dirent *entry)
{
    return entry->d_name[0] >= '0' && entry->d_name[0] <= '9';
}

static bool scan_folder(struct clip_scan *scan, const char *folder, int depth)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_numbered, versionsort);
    bool goes_on = true;
    for (int i = 0; i < count; i++) {
        char *path = memory_format("%s/%s", folder, entries[i]->d_name);
        uint64_t call = goes_on && depth ? call_at(path) : 0;
        if (goes_on && !depth)
            goes_on = scan_folder(scan, path, 1);
        else if (call)
            goes_on = scan->visit(scan, path, call);
        else if (scan->removes && scan->to_folder &&
                 strstr(entries[i]->d_name, ".wav" PARTIAL_ENDING))
            unlink(path);
        free(path);
        free(entries[i]);
    }
    free(entries);
    if (scan->removes && count > 0 && (depth || scan->to_folder))
        rmdir(folder); /* fails unless it is empty */
    return goes_on;
}

static bool scan_clips(struct clip_scan *scan)
{
    char *folder = memory_format("%s/clips", scan->folder);
    bool has_gone_through = scan_folder(scan, folder, 0);
    free(folder);
    return has_gone_through;
}

/* A user's recording must not take the clips' room. Opening every file would take minutes on a full
 * disk, so only the large ones are asked whose they are. */
static double counted_mb(struct database *database, const char *path, uint64_t call)
{
    uint64_t bytes = call ? file_size(path) : 0;
    return bytes <= USUAL_CLIP_BYTES || is_clip_of(database, path, call) ? (double)bytes / 1e6 : 0;
}

static bool measure(struct clip_scan *scan, const char *path, uint64_t call)
{
    double size_mb = counted_mb(scan->database, path, call);
    return !size_mb || scan->take(scan->user, call, size_mb);
}

void clips_list(const char *store_folder, struct database *database,
                bool (*visit)(void *user, uint64_t call, double size_mb), void *user)
{
    scan_clips(&(struct clip_scan){.visit = measure,
                                   .database = database,
                                   .folder = store_folder,
                                   .take = visit,
                                   .user = user});
}

/* A systematic sample, in which an entry stands for those that are skipped after it. The newest
 * folders are the fullest, so the step among folders grows with their age. */
static double estimate_mb(struct database *database, const char *folder, int depth)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_numbered, depth ? NULL : versionsort);
    double total_mb = 0;
    for (int age = 0, step; age < count; age += step) {
        step = 1 + (depth ? count / N_FILES_MEASURED : age / N_FOLDERS_ALL_COUNTED);
        char *path = memory_format("%s/%s", folder, entries[count - 1 - age]->d_name);
        total_mb += fmin(step, count - age) * (depth ? counted_mb(database, path, call_at(path))
                                                     : estimate_mb(database, path, 1));
        free(path);
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return total_mb;
}

double clips_estimate_mb(const char *store_folder, struct database *database)
{
    char *folder = memory_format("%s/clips", store_folder);
    double total_mb = estimate_mb(database, folder, 0);
    free(folder);
    return total_mb;
}

static bool add_size(void *total_mb, uint64_t call, double size_mb)
{
    (void)call;
    *(double *)total_mb += size_mb;
    return true;
}

double clips_size_mb(const char *store_folder)
{
    struct database *database = database_open_to_read(store_folder, &(struct error){""});
    double total_mb = 0;
    clips_list(store_folder, database, add_size, &total_mb);
    database_close(database);
    return total_mb;
}

bool clip_delete(const char *store_folder, struct database *database, uint64_t call,
                 double *freed_mb)
{
    char *path = clip_path(store_folder, call);
    double size_mb = (double)file_size(path) / 1e6;
    bool is_own = is_clip_of(database, path, call);
    bool is_deleted = is_own && unlink(path) == 0;
    *freed_mb = is_deleted || !is_own ? size_mb : 0;
    *strrchr(path, '/') = '\0';
    if (is_deleted)
        rmdir(path); /* fails unless it is empty */
    free(path);
    return is_deleted;
}

static bool remove_if_later(struct clip_scan *scan, const char *path, uint64_t call)
{
    if (call > scan->after_call && is_clip_of(scan->database, path, call))
        unlink(path);
    return true;
}

void clips_remove_after(const char *store_folder, struct database *database, uint64_t call)
{
    if (call < UINT64_MAX)
        scan_clips(&(struct clip_scan){.visit = remove_if_later,
                                       .removes = true,
                                       .database = database,
                                       .folder = store_folder,
                                       .after_call = call});
}

/* A clip is never changed in place, so two stores can have the same file. */
static bool link_or_copy(const char *path, const char *to_path, double reserve_mb,
                         struct error *error)
{
    unlink(to_path);
    if (link(path, to_path) == 0)
        return true;
    size_t bytes;
    char *wav = file_read(path, MAX_CLIP_BYTES, &bytes, error);
    struct output output;
    bool is_copied = wav && output_open(&output, to_path, error);
    if (is_copied) {
        fwrite(wav, 1, bytes, output.file);
        is_copied = output_close(&output,
                                 folder_free_mb(output.partial_path) >= reserve_mb ||
                                     error_set(error, "the disk is down to audio.reserve_mb"),
                                 error);
    }
    free(wav);
    return is_copied;
}

static bool share(struct clip_scan *scan, const char *path, uint64_t call)
{
    if (!is_clip_of(scan->database, path, call))
        return true;
    char *to_path = clip_path(scan->to_folder, scan->after_call + call);
    scan->count += !clip_has_room(scan->to_folder, scan->after_call + call, scan->error) ||
                   !folder_make_parent(to_path, scan->error) ||
                   !link_or_copy(path, to_path, scan->reserve_mb, scan->error);
    free(to_path);
    return true;
}

size_t clips_share(const char *store_folder, const char *to_folder, uint64_t calls_before,
                   double reserve_mb, struct error *error)
{
    struct clip_scan scan = {.visit = share,
                             .database = database_open_to_read(store_folder, &(struct error){""}),
                             .folder = store_folder,
                             .to_folder = to_folder,
                             .after_call = calls_before,
                             .reserve_mb = reserve_mb,
                             .error = error};
    scan_clips(&scan);
    database_close(scan.database);
    return scan.count;
}

static bool move(struct clip_scan *scan, const char *path, uint64_t call)
{
    if (!is_clip_of(scan->database, path, call))
        return true;
    if (!clip_has_room(scan->to_folder, call, scan->error)) {
        if (!scan->count++)
            log_warning("%s", scan->error->message);
        unlink(path);
        return true;
    }
    char *name = clip_name(call);
    bool is_moved = folder_move(scan->folder, name, scan->to_folder, name, scan->error);
    free(name);
    return is_moved;
}

bool clips_move(const char *store_folder, const char *to_folder, struct error *error)
{
    struct clip_scan scan = {.visit = move,
                             .removes = true,
                             .database = database_open_to_read(store_folder, &(struct error){""}),
                             .folder = store_folder,
                             .to_folder = to_folder,
                             .error = error};
    bool is_moved = scan_clips(&scan);
    database_close(scan.database);
    return is_moved;
}
