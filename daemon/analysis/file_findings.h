/* What has been found in a file, queued so that another thread can save it. That lets files be
 * searched side by side, and their calls still be numbered and labelled in order. */
#pragma once
#include "daemon/analysis/animal_dictionaries.h"
#include "daemon/analysis/file_cages.h"
#include "daemon/analysis/file_triggers.h"
#include "daemon/capture/recording_writer.h"

/* One of a file's recordings: the channels of one animal. It owns its names and its row's texts. */
struct file_recording {
    struct recording row;
    const char **names; /* The names of the given segments; it is NULL if the file is searched. */
};

/* A piece of a file's findings and clips, in their order. It starts as all zeros. */
struct file_findings {
    struct queued_finding {
        struct squeak_finding finding;
        struct moment reached;
        struct audio_chunk *clip; /* If this is not NULL, the other fields are unused. */
    } * items;
    size_t n, capacity;
    size_t bytes;          /* The memory that the items take. */
    uint64_t n_bytes_read; /* The part of the file that the piece stands for. */
    struct moment reached;
};

struct finding_sink file_findings_sink(struct file_findings *piece);
struct chunk_sink file_findings_clip_sink(struct file_findings *piece);
/* Frees a piece that is on the heap. */
void file_findings_destroy(void *piece);

/* Saves the pieces of one file. */
struct file_saver;

/* Begins each recording, in its cage and with the dictionary and the triggers of its animal. The
 * recordings are borrowed. */
struct file_saver *file_saver_open(struct file_cages *cages,
                                   struct animal_dictionaries *dictionaries,
                                   struct file_triggers *triggers,
                                   const struct file_recording *recordings, size_t n_recordings,
                                   struct error *error);
void file_saver_take(struct file_saver *saver, struct file_findings *piece);
/* Ends each recording where the last piece ended. It accepts NULL. */
void file_saver_close(struct file_saver *saver);
