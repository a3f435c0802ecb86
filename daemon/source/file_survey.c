#include "daemon/source/file_survey.h"

#include "core/numbers.h"
#include "core/text.h"
#include "daemon/source/folder_listing.h"
#include "daemon/system/clock.h"

#include <stdlib.h>

enum {
    BLOCK_FRAMES = 16384,
    HEAD_SAMPLES = 1024,
};
/* No microphone gives nothing but zeros for this long. */
static const double max_zeros_s = 0.01;

/* The head is the hash of the first samples from the first that is not zero, and of their place. */
static void note_block(struct file_content *content, size_t *n_head_samples,
                       const struct sound_file *file, const float *samples, size_t n_frames)
{
    size_t channels = (size_t)file->channels;
    size_t end = n_frames * channels;
    size_t first = 0;
    while (!*n_head_samples && first < end && samples[first] == 0)
        first++;
    if (!*n_head_samples && first < end)
        content->head = (file->end_frame - n_frames) * channels + first;
    size_t count = size_min(end - first, HEAD_SAMPLES - *n_head_samples);
    if (count)
        content->head = bytes_hash(content->head, samples + first, count * sizeof *samples);
    *n_head_samples += count;

    while (end && samples[end - 1] == 0)
        end--;
    if (end)
        content->filled_frames = file->end_frame - n_frames + (end - 1) / channels + 1;
}

static void read_through(struct file_survey *survey, struct sound_file *file,
                         _Atomic double *heard_s, const atomic_bool *is_cancelled)
{
    struct audio_hasher *hasher = audio_hasher_start();
    float *samples = NEW_ARRAY(float, (size_t)file->channels *BLOCK_FRAMES);
    size_t n_head_samples = 0;
    for (size_t n;
         !*is_cancelled && (n = audio_hasher_read(hasher, file, samples, BLOCK_FRAMES));) {
        note_block(&survey->content, &n_head_samples, file, samples, n);
        *heard_s = clock_steady_s(system_clock);
    }
    free(samples);
    survey->hash = audio_hasher_finish(hasher, file);
    survey->n_frames = file->end_frame;
    survey->content.head >>= 1; /* SQLite then holds it as a positive number. */
    survey->content.hash = survey->hash.text;
    survey->content.stamp = survey->stamp.text;
}

static enum survey_outcome judge_end(struct file_survey *survey, const struct sound_file *file,
                                     const char *path)
{
    if (!sound_file_check_end(file, &survey->fault))
        error_prepend(&survey->fault, "%s", path);
    else if (!survey->n_frames)
        error_write(&survey->fault, "%s: it has no audio", path);
    else if (file->was_unclosed)
        error_write(&survey->fault, "%s: its recorder never wrote the length", path);
    double zeros_s = (double)(survey->n_frames - survey->content.filled_frames) / file->rate_hz;
    return !survey->n_frames                                   ? SURVEY_UNREADABLE
           : survey->fault.message[0] || zeros_s > max_zeros_s ? SURVEY_UNFINISHED
                                                               : SURVEY_WHOLE;
}

void file_survey_make(struct file_survey *survey, const struct file_version *version,
                      bool reads_unfinished, _Atomic double *heard_s,
                      const atomic_bool *is_cancelled)
{
    const char *path = version->path;
    file_survey_clear(survey);
    survey->stamp = file_stamp_of(path);
    struct sound_file *file = sound_file_open(path, 0, &survey->fault);
    survey->outcome = file ? SURVEY_UNFINISHED : SURVEY_UNREADABLE;
    if (file && (reads_unfinished || !(file->was_unclosed || file->n_missing_bytes))) {
        read_through(survey, file, heard_s, is_cancelled);
        survey->outcome = judge_end(survey, file, path);
        survey->fingerprint = sound_file_fingerprint(file, path);
        /* It is opened anew, since a damaged FLAC file cannot be rewound. */
        survey->file = sound_file_reopen(path, file->n_frames, &survey->fault);
        survey->outcome = survey->file ? survey->outcome : SURVEY_UNREADABLE;
    }
    sound_file_close(file);
    if (!file_version_is_current(version))
        survey->outcome = SURVEY_CHANGED;
}

void file_survey_clear(struct file_survey *survey)
{
    sound_file_close(survey->file);
    *survey = (struct file_survey){0};
}
