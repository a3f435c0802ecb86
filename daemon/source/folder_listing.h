/* The sound files in a folder and below it, and which of them have stopped changing.
 *
 * A network share sends no notice of changes, so the folder is polled. A quick scan asks only about
 * folders and the latest files, and lists only folders that have changed. A full scan asks about
 * everything, and comes as often as its cost allows. Only this computer's steady clock decides
 * whether a file has settled, since the clock of a share may be wrong by hours.
 *
 * Use it from one thread at a time. Only folder_listing_scan touches the disk. */
#pragma once
#include "daemon/source/source.h"
#include "daemon/store/folder_files.h"

struct listed_file {
    struct file_version version; /* Its path is from the root. */
    uint64_t changed_in;         /* The number of the scan that first saw this version. */
    /* These are the user's, and are cleared whenever the file changes. */
    struct file_notes {
        bool is_done;           /* It needs nothing more. */
        double retry_s;         /* It is not offered before this, on the steady clock. */
        int n_tries;            /* It has been put off so often. */
        uint64_t filled_frames; /* It had so many when it was put off. */
        bool has_been_logged;
    } notes;
};

struct folder_listing;

struct folder_listing *folder_listing_create(const struct source_config *source);
void folder_listing_destroy(struct folder_listing *listing);

/* Looks at the folder, which may take long or never end. It sets *heard_s to the steady time at
 * each answer of the disk. Files that were returned earlier are invalid afterwards. */
bool folder_listing_scan(struct folder_listing *listing, _Atomic double *heard_s,
                         struct source_failure *failure);

/* Returns the steady time at which the next scan is due. */
double folder_listing_due_s(const struct folder_listing *listing);

/* Returns the oldest file that has settled, is not done and has not been returned since the last
 * scan; or NULL. */
struct listed_file *folder_listing_next(struct folder_listing *listing);

/* Clears the notes of every file. They are offered again from the next scan, which is then due. */
void folder_listing_forget_notes(struct folder_listing *listing);

bool folder_listing_has(const struct folder_listing *listing, const char *path);

struct folder_summary {
    size_t n_files;                    /* It leaves out those from before `since`. */
    const struct file_version *newest; /* It may be NULL, and is good until the next scan. */
    double total_bytes;
    double waiting_bytes; /* These are in the files that folder_listing_next has yet to give. */
    double filled_s;      /* A file last appeared or grew then, on the steady clock. */
};

struct folder_summary folder_listing_summary(const struct folder_listing *listing);

/* Asks the disk whether the file is still as it was. */
bool file_version_is_current(const struct file_version *version);
