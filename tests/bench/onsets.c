/* Says when each sound was announced. Usage: bench-onsets MODEL FILE...
 *
 * A line has the file, "call" or "retract", how much audio had been given when the onset came, and
 * where the sound began. Both times are in seconds. */
#include "core/memory.h"
#include "daemon/audio/sound_file.h"
#include "daemon/system/files.h"
#include "proto/model_file.h"

#include <stdlib.h>

enum {
    PUSH_FRAMES = 8,
    MAX_OPEN = 256,
};

static bool time_onsets(const char *model, const char *path, struct error *error)
{
    struct sound_file *file = sound_file_open(path, 0, error);
    if (!file)
        return false;
    struct squeak_listener *listener;
    struct squeak_error cause;
    struct squeak_options options = {"finch", file->rate_hz, file->channels, .model = model};
    bool is_made = squeak_create(&options, &listener, &cause) == SQUEAK_OK;
    float *frames = NEW_ARRAY(float, PUSH_FRAMES *(size_t)file->channels);
    double announced_s[MAX_OPEN] = {0};
    for (size_t n; is_made && (n = sound_file_read(file, frames, PUSH_FRAMES));) {
        squeak_push(listener, frames, n);
        for (struct squeak_finding finding; squeak_next(listener, &finding) > 0;)
            if (finding.kind == SQUEAK_ONSET)
                announced_s[finding.id % MAX_OPEN] = (double)file->end_frame / file->rate_hz;
            else if (finding.kind == SQUEAK_CALL || finding.kind == SQUEAK_RETRACT)
                printf("%s\t%s\t%f\t%f\n", path, finding.call ? "call" : "retract",
                       announced_s[finding.id % MAX_OPEN],
                       (double)finding.onset_frame / file->rate_hz);
    }
    free(frames);
    squeak_destroy(listener);
    sound_file_close(file);
    return is_made || error_set(error, "%s", cause.message);
}

int main(int argc, char **argv)
{
    struct error error = {"usage: bench-onsets MODEL FILE..."};
    char *model = argc > 2 ? file_read(argv[1], MAX_MODEL_BYTES, NULL, &error) : NULL;
    bool is_well = model;
    for (int i = 2; is_well && i < argc; i++)
        is_well = time_onsets(model, argv[i], &error);
    if (!is_well)
        fprintf(stderr, "%s\n", error.message);
    free(model);
    return !is_well;
}
