#include "daemon/analysis/inputs.h"

#include "daemon/audio/clips.h"
#include "daemon/store/open.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    MAX_KINDS_NAMED = 20,
};

/* What lies beside recordings as a matter of course. Any other file may be audio. */
static const char *const other_endings[] = {
    ".csv",  ".tsv", ".txt",     ".json", ".jsonl", ".xml",  ".yaml", ".yml",  ".toml",
    ".ini",  ".log", ".md",      ".pdf",  ".doc",   ".docx", ".xls",  ".xlsx", ".ods",
    ".html", ".png", ".jpg",     ".jpeg", ".svg",   ".tif",  ".db",   ".py",   ".m",
    ".r",    ".sh",  ".not.mat", ".rec",  ".tmp",   NULL};

void paths_append(struct paths *paths, const char *path)
{
    RESERVE(paths->items, paths->capacity, paths->n + 1);
    paths->items[paths->n++] = memory_text(path);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* The first that was passed over of each kind, and how many there were. */
struct passed_over {
    struct paths first;
    size_t counts[MAX_KINDS_NAMED];
};

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot : "";
}

static void pass_over(struct passed_over *passed, const char *path)
{
    size_t kind = 0;
    while (kind < passed->first.n && kind + 1 < MAX_KINDS_NAMED &&
           strcasecmp(extension_of(passed->first.items[kind]), extension_of(path)) != 0)
        kind++;
    if (kind == passed->first.n)
        paths_append(&passed->first, path);
    passed->counts[kind]++;
}

static bool add_folder(struct paths *paths, const char *folder, const char *const *endings,
                       struct clip_finder *clips, struct passed_over *passed, struct error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, versionsort);
    bool is_read = count >= 0 || error_set(error, "%s: %s", folder, strerror(errno));
    bool has_store = folder_has(folder, STORE_FILE);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path =
            memory_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
        struct stat status;
        /* Links to folders are not followed, since they can form a ring. */
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            is_read = is_read && add_folder(paths, path, endings, clips, passed, error);
        else if (ending_length(name, endings) && !clip_finder_finds(clips, path))
            paths_append(paths, path);
        else if (!ending_length(name, endings) && !ending_length(name, other_endings) &&
                 strcmp(name, "lock") != 0 &&
                 !(has_store && (strstr(name, STORE_FILE) || strstr(name, "dashboard."))))
            pass_over(passed, path);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return is_read;
}

static bool search_folder(struct paths *paths, const char *folder, const char *const *endings,
                          struct error *error)
{
    struct passed_over passed = {0};
    struct clip_finder clips = {0};
    bool is_read = add_folder(paths, folder, endings, &clips, &passed, error);
    clip_finder_free(&clips);
    for (size_t i = 0; endings == sound_endings && i < passed.first.n; i++) {
        char *others = memory_format(" and %zu more like it", passed.counts[i] - 1);
        log_warning("passed over %s%s: not a known kind of sound file. If it is audio, name it "
                    "on the command line, or convert it to WAV",
                    passed.first.items[i], passed.counts[i] > 1 ? others : "");
        free(others);
    }
    paths_free(&passed.first);
    return is_read;
}

bool paths_add(struct paths *paths, const char *path, const char *const *endings,
               struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return search_folder(paths, path, endings, error);
    paths_append(paths, path);
    return true;
}

void paths_free(struct paths *paths)
{
    for (size_t i = 0; i < paths->n; i++)
        free(paths->items[i]);
    free(paths->items);
}

char *path_beside(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    size_t length = dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
    return memory_format("%.*s%s", (int)length, path, ending);
}
