#include "daemon/source/folder_reader.h"

#include "daemon/system/clock.h"
#include "daemon/system/worker.h"

#include <semaphore.h>
#include <stdlib.h>

enum {
    BLOCK_SAMPLES = 1 << 17,
};
static const double max_ending_s = 0.5;
static const double ending_check_s = 0.001;

struct reader {
    struct folder_reader shown; /* It comes first, so that each points to the other. */
    char *name;
    void (*task)(struct reader *self);
    struct file_version version;
    bool reads_unfinished;

    atomic_bool is_busy;
    sem_t given, done;
    _Atomic double heard_s;
    atomic_bool is_cancelled;
    atomic_int n_owners;
};

static void release(struct reader *self)
{
    if (--self->n_owners)
        return;
    sem_destroy(&self->given);
    sem_destroy(&self->done);
    free(self->name);
    free(self);
}

static void *run(void *user)
{
    struct reader *self = user;
    while (!self->is_cancelled)
        if (sem_wait(&self->given) == 0 && !self->is_cancelled) {
            self->task(self);
            self->is_busy = false;
            sem_post(&self->done);
        }
    /* Closing a file can hang too, so it is done here. */
    file_survey_clear(&self->shown.survey);
    folder_listing_destroy(self->shown.listing);
    free(self->shown.samples);
    release(self);
    return NULL;
}

struct folder_reader *folder_reader_create(const struct source_config *source)
{
    struct reader *self = NEW(struct reader);
    self->shown.listing = folder_listing_create(source);
    self->shown.samples = NEW_ARRAY(float, BLOCK_SAMPLES);
    self->name = memory_text(source->name);
    self->n_owners = 2;
    sem_init(&self->given, 0, 0);
    sem_init(&self->done, 0, 0);
    thread_start_detached("folder", run, self);
    return &self->shown;
}

void folder_reader_destroy(struct folder_reader *reader)
{
    struct reader *self = (struct reader *)reader;
    self->is_cancelled = true;
    sem_post(&self->given);
    double until_s = (self->is_busy ? self->heard_s : clock_steady_s(system_clock)) + max_ending_s;
    while (self->n_owners > 1 && clock_steady_s(system_clock) < until_s)
        thread_sleep(ending_check_s);
    release(self);
}

static void give(struct folder_reader *reader, void (*task)(struct reader *self))
{
    struct reader *self = (struct reader *)reader;
    while (sem_trywait(&self->done) == 0)
        continue;
    self->task = task;
    self->is_busy = true;
    self->heard_s = clock_steady_s(system_clock);
    sem_post(&self->given);
}

static void scan(struct reader *self)
{
    struct folder_reader *shown = &self->shown;
    file_survey_clear(&shown->survey);
    shown->is_scanned = folder_listing_scan(shown->listing, &self->heard_s, &shown->failure);
}

void folder_reader_scan(struct folder_reader *reader)
{
    give(reader, scan);
}

static void survey(struct reader *self)
{
    file_survey_make(&self->shown.survey, &self->version, self->reads_unfinished, &self->heard_s,
                     &self->is_cancelled);
}

void folder_reader_survey(struct folder_reader *reader, const struct file_version *version,
                          bool reads_unfinished)
{
    struct reader *self = (struct reader *)reader;
    self->version = *version;
    self->reads_unfinished = reads_unfinished;
    give(reader, survey);
}

/* It ends where the survey did, even if the file has grown since. */
static void read_block(struct reader *self)
{
    struct folder_reader *shown = &self->shown;
    struct sound_file *file = shown->survey.file;
    shown->n_frames =
        file->end_frame < shown->survey.n_frames
            ? sound_file_read(file, shown->samples, BLOCK_SAMPLES / (size_t)file->channels)
            : 0;
    shown->first_frame = file->end_frame - shown->n_frames;
}

void folder_reader_read(struct folder_reader *reader)
{
    give(reader, read_block);
}

bool folder_reader_wait(struct folder_reader *reader, double seconds)
{
    struct reader *self = (struct reader *)reader;
    struct timespec until = timespec_of(clock_steady_s(system_clock) + seconds);
    while (self->is_busy && sem_clockwait(&self->done, CLOCK_MONOTONIC, &until) == 0)
        continue;
    return !self->is_busy;
}

bool folder_reader_check_answers(const struct folder_reader *reader, double patience_s,
                                 struct source_failure *failure)
{
    const struct reader *self = (const struct reader *)reader;
    return clock_steady_s(system_clock) - self->heard_s < patience_s ||
           source_fail(failure, HEALTH_STALLED,
                       "%.500s does not answer; check the network, and the computer that shares it",
                       self->name);
}
