#include "daemon/source/folder_listing.h"

#include "core/numbers.h"
#include "daemon/audio/sound_file.h"
#include "daemon/store/open.h"
#include "daemon/system/clock.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"
#include "proto/time_in_name.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The header has a struct entry, which is not used here, and dictionaries have another. */
#define entry hsearch_entry
#include <search.h>
#undef entry

/* Scans of each kind take no more than this share of the time. */
static const double quick_scan_share = 0.1;
static const double full_scan_share = 0.01;
static const double max_usual_rest_s = 2;
static const double max_wait_per_cpu = 50;
/* A folder's time of modification may be as coarse as 2 s, and so hide a second change. */
static const double relist_s = 5;
/* A quick scan looks at the files that were modified this shortly before the newest. */
static const double latest_ns = 600e9;

struct node {
    struct listed_file file; /* It comes first, so that a pointer to the path finds the node. */
    struct node *parent;
    bool is_folder, is_gone, has_settled, has_failed;
    uint64_t listed_in; /* The number of the scan that last listed this folder. */
    uint64_t seen_in;   /* The number of the scan that last saw it in its parent. */
    double changed_s;   /* The scan that first saw this version ended then, on the steady clock. */
    double named_time_s;
};

struct folder_listing {
    double settle_s, since_s;
    struct node **nodes; /* The root is first, and each folder comes before its contents. */
    size_t n_nodes, capacity;
    void *by_path; /* It is a tree for tsearch. */
    struct node **ready;
    size_t n_ready, n_given, ready_capacity;

    uint64_t n_scans;
    double began_s, due_s, full_due_s;
    int64_t newest_ns;
    struct stat filled_root; /* The root, as it was when it last had files. */
    struct folder_summary summary;
};

static int by_path(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct node *find(const struct folder_listing *self, const char *path)
{
    struct node **found = tfind((const void *)&path, &self->by_path, by_path);
    return found ? *found : NULL;
}

/* Takes over the path. */
static struct node *add(struct folder_listing *self, struct node *parent, const char *path,
                        bool is_folder)
{
    struct node *node = NEW(struct node);
    struct named_time named;
    *node = (struct node){.file.version = {path, .bytes = -1},
                          .parent = parent,
                          .is_folder = is_folder,
                          .named_time_s =
                              time_in_name(basename(path), false, &named) ? named.unix_s : NAN};
    if (!tsearch(node, &self->by_path, by_path))
        abort();
    RESERVE(self->nodes, self->capacity, self->n_nodes + 1);
    return self->nodes[self->n_nodes++] = node;
}

static void node_destroy(void *node)
{
    free((void *)((struct node *)node)->file.version.path);
    free(node);
}

struct folder_listing *folder_listing_create(const struct source_config *source)
{
    struct folder_listing *self = NEW(struct folder_listing);
    self->settle_s = source->settle_s;
    self->since_s = source_config_since_s(source);
    self->summary.filled_s = NAN;
    add(self, NULL, path_absolute(source->name), true);
    return self;
}

void folder_listing_destroy(struct folder_listing *listing)
{
    tdestroy(listing->by_path, node_destroy);
    free((void *)listing->nodes);
    free((void *)listing->ready);
    free(listing);
}

static struct file_version version_of(const char *path, const struct stat *status)
{
    /* A time beyond the year 2262 would overflow, and only needs to stay the same. */
    uint64_t modified_ns =
        (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
    return (struct file_version){path, status->st_size, (int64_t)modified_ns};
}

static bool are_alike(const struct file_version *a, struct file_version b)
{
    return a->bytes == b.bytes && a->modified_ns == b.modified_ns;
}

bool file_version_is_current(const struct file_version *version)
{
    struct stat status;
    return stat(version->path, &status) == 0 &&
           are_alike(version, version_of(version->path, &status));
}

/* The time by which files are ordered, and left out as too old. Neither opens them. */
static double rough_time_s(const struct node *node)
{
    return isnan(node->named_time_s) ? (double)node->file.version.modified_ns / 1e9
                                     : node->named_time_s;
}

/* Hidden and temporary names begin so, as do the bins, thumbnails and snapshots of Windows and of
 * file servers. The audio that squeakd itself writes is passed over too. */
static bool is_passed_over(const char *folder, const char *name)
{
    return strchr(".~$@#", name[0]) || strcmp(name, "System Volume Information") == 0 ||
           strcmp(name, "lost+found") == 0 ||
           ((strcmp(name, "clips") == 0 || strcmp(name, "audio") == 0) &&
            folder_has(folder, STORE_FILE));
}

static void note_name(struct folder_listing *self, struct node *folder, const struct dirent *found)
{
    const char *folder_path = folder->file.version.path;
    if (is_passed_over(folder_path, found->d_name))
        return;
    char *path = memory_format("%s/%s", folder_path, found->d_name);
    struct node *node = find(self, path);
    /* Links to folders are not followed, since they can form a ring. */
    struct stat status;
    bool is_folder =
        found->d_type == DT_DIR || (found->d_type == DT_UNKNOWN && !node &&
                                    lstat(path, &status) == 0 && S_ISDIR(status.st_mode));
    if (!node && (is_folder || ending_length(found->d_name, sound_endings)))
        node = add(self, folder, path, is_folder);
    else
        free(path);
    if (node)
        node->seen_in = self->n_scans;
}

/* Returns false with errno set. The folder's nodes then stay as they were. */
static bool list(struct folder_listing *self, struct node *folder, _Atomic double *heard_s)
{
    /* ThreadSanitizer misses the descriptor that opendir makes, and takes it for one of libuv's. */
    int descriptor = open(folder->file.version.path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    DIR *stream = fdopendir(descriptor);
    if (!stream) {
        close(descriptor);
        return false;
    }
    for (struct dirent *found; (errno = 0, found = readdir(stream));) {
        note_name(self, folder, found);
        *heard_s = clock_steady_s(system_clock);
    }
    int cause = errno;
    closedir(stream);
    folder->listed_in = cause ? folder->listed_in : self->n_scans;
    errno = cause;
    return !cause;
}

/* Returns false with errno set. */
static bool look_at(struct folder_listing *self, struct node *node, struct stat *status)
{
    const char *path = node->file.version.path;
    if (stat(path, status) != 0)
        return false;
    struct file_version version = version_of(path, status);
    if (!are_alike(&node->file.version, version)) {
        /* An old file that is merely seen anew, as when a share comes back, is no sign of life. */
        bool is_news = node->file.version.bytes >= 0 || self->summary.n_files ||
                       version.modified_ns > self->newest_ns;
        if (!node->is_folder && is_news && !isnan(self->summary.filled_s))
            self->summary.filled_s = clock_steady_s(system_clock);
        node->file = (struct listed_file){version, self->n_scans};
        node->changed_s = self->began_s;
    }
    node->has_settled =
        self->began_s - node->changed_s >= (node->is_folder ? relist_s : self->settle_s);
    return true;
}

/* Returns false with errno set. */
static bool visit(struct folder_listing *self, struct node *node, bool is_full,
                  _Atomic double *heard_s, struct stat *status)
{
    bool is_latest = (double)self->newest_ns - (double)node->file.version.modified_ns < latest_ns;
    bool had_settled = node->has_settled && !node->has_failed;
    if (!is_full && had_settled && !node->is_folder && !is_latest)
        return true;
    bool is_there = look_at(self, node, status);
    *heard_s = clock_steady_s(system_clock);
    return is_there && (!node->is_folder || (!is_full && had_settled && node->has_settled) ||
                        list(self, node, heard_s));
}

/* One file or folder that cannot be read must not hold up the rest. */
static void visit_contents(struct folder_listing *self, bool is_full, _Atomic double *heard_s)
{
    for (size_t i = 1; i < self->n_nodes; i++) {
        struct node *node = self->nodes[i];
        node->is_gone = node->parent->is_gone || node->seen_in < node->parent->listed_in;
        bool has_failed = !node->is_gone && !visit(self, node, is_full, heard_s, &(struct stat){0});
        if (has_failed && !node->has_failed && errno != ENOENT)
            log_warning("%s: %s; it is left out until it can be read", node->file.version.path,
                        strerror(errno));
        node->has_failed = has_failed;
    }
}

static int by_age(const void *a, const void *b)
{
    const struct node *left = *(struct node *const *)a;
    const struct node *right = *(struct node *const *)b;
    double difference_s = rough_time_s(left) - rough_time_s(right);
    return difference_s != 0 ? (difference_s > 0 ? 1 : -1)
                             : strverscmp(left->file.version.path, right->file.version.path);
}

static void remove_gone(struct folder_listing *self)
{
    size_t n_kept = 0;
    for (size_t i = 0; i < self->n_nodes; i++) {
        struct node *node = self->nodes[i];
        if (node->is_gone) {
            tdelete(node, &self->by_path, by_path);
            node_destroy(node);
        } else {
            self->nodes[n_kept++] = node;
        }
    }
    self->n_nodes = n_kept;
}

static void sum_up(struct folder_listing *self, double now_s)
{
    struct folder_summary *summary = &self->summary;
    *summary = (struct folder_summary){.filled_s = summary->filled_s};
    int64_t newest_ns = INT64_MIN;
    for (size_t i = 0; i < self->n_nodes; i++) {
        struct node *node = self->nodes[i];
        const struct listed_file *file = &node->file;
        if (node->is_folder || node->has_failed || rough_time_s(node) < self->since_s)
            continue;
        summary->n_files++;
        summary->total_bytes += (double)file->version.bytes;
        if (file->version.modified_ns > newest_ns) {
            newest_ns = self->newest_ns = file->version.modified_ns;
            summary->newest = &file->version;
        }
        if (node->has_settled && !file->notes.is_done && now_s >= file->notes.retry_s) {
            RESERVE(self->ready, self->ready_capacity, self->n_ready + 1);
            self->ready[self->n_ready++] = node;
            summary->waiting_bytes += (double)file->version.bytes;
        }
    }
    if (self->n_ready)
        qsort((void *)self->ready, self->n_ready, sizeof(void *), by_age);
    /* At first only the share's clock tells how long the folder has been idle. */
    double idle_s = summary->n_files ? clock_wall_s(system_clock) - (double)newest_ns / 1e9 : 0;
    if (isnan(summary->filled_s))
        summary->filled_s = now_s - fmax(0, idle_s);
}

/* A share that is no longer mounted leaves another folder, which is empty, at its path. */
static bool check_mount(struct folder_listing *self, const struct stat *root,
                        struct source_failure *failure)
{
    const struct stat *filled = &self->filled_root;
    if (self->n_nodes > 1)
        self->filled_root = *root;
    return !filled->st_mode || (root->st_dev == filled->st_dev && root->st_ino == filled->st_ino) ||
           source_fail(
               failure, HEALTH_UNPLUGGED,
               "an empty folder has taken the place of %.500s, as when a share is unmounted",
               self->nodes[0]->file.version.path);
}

static bool scan(struct folder_listing *self, bool is_full, _Atomic double *heard_s,
                 struct source_failure *failure)
{
    struct node *root = self->nodes[0];
    struct stat status = {0};
    root->has_failed = !visit(self, root, is_full, heard_s, &status);
    if (root->has_failed) {
        int cause = errno;
        (void)source_fail(failure,
                          cause == EACCES || cause == ENOTDIR ? HEALTH_REFUSED : HEALTH_UNPLUGGED,
                          "%.500s: %s", root->file.version.path, strerror(cause));
        failure->may_pass = cause != ENOTDIR;
        return false;
    }
    visit_contents(self, is_full, heard_s);
    remove_gone(self);
    sum_up(self, clock_steady_s(system_clock));
    return check_mount(self, &status, failure);
}

/* A file has stood still from the end of one scan to the beginning of a later one. So files that
 * were found together settle together, and are taken by age, however long a scan takes. */
static void date_changes(struct folder_listing *self, double ended_s)
{
    for (size_t i = 0; i < self->n_nodes; i++)
        if (self->nodes[i]->file.changed_in == self->n_scans)
            self->nodes[i]->changed_s = ended_s;
}

bool folder_listing_scan(struct folder_listing *listing, _Atomic double *heard_s,
                         struct source_failure *failure)
{
    double began_s = listing->began_s = clock_steady_s(system_clock);
    bool is_full = began_s >= listing->full_due_s;
    listing->n_scans++;
    listing->n_ready = listing->n_given = 0;
    listing->summary.waiting_bytes = 0;
    double cpu_before_s = thread_cpu_s();
    bool is_scanned = scan(listing, is_full, heard_s, failure);
    double now_s = clock_steady_s(system_clock);
    date_changes(listing, now_s);
    /* A share that has hung for an hour is not slow for ever, so the wait counts only so far. */
    double cost_s = fmin(now_s - began_s, max_wait_per_cpu * (thread_cpu_s() - cpu_before_s));
    double rest_s = fmin(listing->settle_s / 2, max_usual_rest_s);
    listing->due_s = now_s + (is_full ? rest_s : fmax(rest_s, cost_s / quick_scan_share));
    if (is_full && is_scanned)
        listing->full_due_s = now_s + cost_s / full_scan_share;
    return is_scanned;
}

double folder_listing_due_s(const struct folder_listing *listing)
{
    return listing->due_s;
}

struct listed_file *folder_listing_next(struct folder_listing *listing)
{
    if (listing->n_given == listing->n_ready)
        return NULL;
    struct listed_file *file = &listing->ready[listing->n_given++]->file;
    listing->summary.waiting_bytes -= (double)file->version.bytes;
    return file;
}

void folder_listing_forget_notes(struct folder_listing *listing)
{
    for (size_t i = 0; i < listing->n_nodes; i++)
        listing->nodes[i]->file.notes = (struct file_notes){0};
    listing->due_s = 0;
}

bool folder_listing_has(const struct folder_listing *listing, const char *path)
{
    return find(listing, path);
}

struct folder_summary folder_listing_summary(const struct folder_listing *listing)
{
    return listing->summary;
}
