#include "daemon/audio/audiomoth.h"

#include "core/memory.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A block is a count of blocks, lowest bit first, as 32 samples of 1 or -1; and then zeros. */
enum {
    COUNT_FRAMES = 32,
    READ_FRAMES = 16384,
};

/* "Recorded at 22:00:00 01/03/2023 (UTC-3:30) by AudioMoth ...", with the day first. */
double audiomoth_start_time_s(SNDFILE *handle)
{
    const char *comment = sf_get_string(handle, SF_STR_COMMENT);
    struct tm parts = {0};
    char *rest = comment ? strptime(comment, "Recorded at %T", &parts) : NULL;
    double fraction_s = rest && *rest == '.' ? strtod(rest, &rest) : 0;
    rest = rest ? strptime(rest, " %d/%m/%Y (UTC", &parts) : NULL;
    if (!rest)
        return NAN;
    long sign = *rest == '-' ? -1 : 1;
    long offset_min = 60 * labs(strtol(rest, &rest, 10) % 24);
    offset_min += *rest == ':' ? strtol(rest + 1, &rest, 10) % 60 : 0;
    return *rest == ')' ? (double)(timegm(&parts) - 60 * sign * offset_min) + fraction_s : NAN;
}

/* The comment reads "Split from NAME as file 2 of 3." or "Expanded from NAME as file 2 of 3." */
bool audiomoth_is_piece(SNDFILE *handle)
{
    const char *comment = sf_get_string(handle, SF_STR_COMMENT);
    return comment && (fnmatch("Split from * as file *", comment, 0) == 0 ||
                       fnmatch("Expanded from * as file *", comment, 0) == 0);
}

bool audiomoth_may_skip(SNDFILE *handle, const SF_INFO *info, const char *path)
{
    const char *comment = sf_get_string(handle, SF_STR_COMMENT);
    const char *ending = strrchr(path, '.');
    return info->channels == 1 && (info->format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_16 &&
           ((comment && (strstr(comment, "AudioMoth") || strstr(comment, "Recorded at"))) ||
            (ending && ending > path && ending[-1] == 'T'));
}

/* Not by their place in the file, which moves when another program rewrites the header. */
struct skip *audiomoth_find_skips(SNDFILE *handle, size_t *count)
{
    struct skip *skips = NULL;
    size_t capacity = 0;
    uint32_t bits = 0;
    uint64_t n_bits = 0;
    uint64_t n_zeros = 0;
    uint64_t frame = 0;
    uint64_t n_added_frames = 0;
    short samples[READ_FRAMES];
    *count = 0;
    for (sf_count_t n; (n = sf_read_short(handle, samples, READ_FRAMES)) > 0;)
        for (sf_count_t i = 0; i < n; i++) {
            frame++;
            if (samples[i]) {
                n_bits = abs(samples[i]) == 1 ? 1 + (n_zeros ? 0 : n_bits) : 0;
                bits = bits >> 1 | (uint32_t)(samples[i] == 1) << (COUNT_FRAMES - 1);
                n_zeros = 0;
            } else if (++n_zeros == SKIP_BLOCK_FRAMES - COUNT_FRAMES && n_bits >= COUNT_FRAMES &&
                       bits && bits >> 24 == 0) {
                /* A file spans at most 4 GB, silence included, so a count has at most 24 bits. */
                RESERVE(skips, capacity, *count + 1);
                struct skip skip = {.block_frame = frame - SKIP_BLOCK_FRAMES,
                                    .n_frames = (uint64_t)bits * SKIP_BLOCK_FRAMES};
                skip.first_frame = skip.block_frame + n_added_frames;
                n_added_frames += skip.n_frames - SKIP_BLOCK_FRAMES;
                skips[(*count)++] = skip;
            }
        }
    return skips;
}
