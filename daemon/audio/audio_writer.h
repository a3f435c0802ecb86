/* Writes audio beside the store, on a thread of its own: clips of calls, and on request everything.
 * Any thread may give it audio. */
#pragma once
#include "core/health.h"
#include "daemon/audio/audio_chunk.h"
#include "daemon/system/clock.h"
#include "proto/status.h"

struct audio_writer;

/* What becomes of a chunk that comes while the disk is far behind. A writer that drops is a
 * daemon's, and so also thins its clips as it goes, and watches the disk. */
enum audio_backlog {
    AUDIO_IS_DROPPED, /* and so giving one never waits, and takes no lock */
    AUDIO_WAITS,
};

struct audio_writer *audio_writer_create(const char *store_folder,
                                         const struct audio_config *config,
                                         enum audio_backlog backlog, const struct clock *clock);
/* Writes what is waiting. Accepts NULL. */
void audio_writer_destroy(struct audio_writer *writer);

struct chunk_sink audio_writer_sink(struct audio_writer *writer);

/* Not ok if audio was lost lately, or the disk is down to its reserve. */
enum health audio_writer_health(const struct audio_writer *writer);

/* As of a minute or so ago. It never touches the disk. Accepts NULL. */
struct disk_outlook audio_writer_disk_outlook(const struct audio_writer *writer);

struct audio_losses {
    size_t n_unwritten;  /* other than to a disk that was down to its reserve from the start */
    size_t n_over_quota; /* clips that it had no room for */
    size_t n_displaced;  /* clips whose path a user's file has */
};

/* Waits for all that it was given. */
struct audio_losses audio_writer_finish(struct audio_writer *writer);

/* The more cages, the more audio may wait for the disk. */
void audio_writer_expect_cages(struct audio_writer *writer, size_t n_cages);
