/* Detection with a model against detection without. Usage: bench-model PRESET MODEL FILE... */
#include "config/settings.h"
#include "core/memory.h"
#include "daemon/audio/sound_file.h"
#include "daemon/dictionary/import.h"
#include "daemon/system/clock.h"
#include "tests/support/heard.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    N_REPEATS = 5,
};

/* The best of several. */
static double detection_cpu_s(const struct detector_config *config, struct audio audio)
{
    double best_s = INFINITY;
    for (int repeat = 0; repeat < N_REPEATS; repeat++) {
        double began_s = thread_cpu_s();
        struct heard heard = hear_audio(config, audio, 1000);
        best_s = fmin(best_s, thread_cpu_s() - began_s);
        heard_free(&heard);
    }
    return best_s;
}

int main(int argc, char **argv)
{
    struct error error = {"usage: bench-model PRESET MODEL FILE..."};
    struct config *config = config_create();
    struct cage_config cage = cage_config_default("bench");
    struct model_file *model =
        argc > 3 &&
                setting_parse(section_setting(cage_section, "preset"), argv[1], &cage, &error) &&
                setting_parse(section_setting(cage_section, "model"), argv[2], &cage, &error) &&
                cage_config_resolve(&cage, config, &error)
            ? import_read_model(&cage, &error)
            : NULL;
    struct detector_config with_model = preset_detectors[cage.preset];
    double plain_s = 0;
    double model_s = 0;
    int next = 3;
    for (struct sound_file *file;
         model && next < argc && (file = sound_file_open(argv[next], 0, &error)); next++) {
        struct audio audio = {NEW_ARRAY(float, file->n_frames *(size_t)file->channels),
                              file->n_frames, file->rate_hz};
        sound_file_read(file, audio.samples, audio.n);
        sound_file_close(file);
        with_model.model = &model->model;
        plain_s += detection_cpu_s(&preset_detectors[cage.preset], audio);
        model_s += detection_cpu_s(&with_model, audio);
        free(audio.samples);
    }
    bool is_done = model && next == argc;
    if (is_done)
        printf("detection with the model takes %.2f x as long\n", model_s / plain_s);
    else
        fprintf(stderr, "%s\n", error.message);
    model_file_destroy(model);
    config_destroy(config);
    return !is_done;
}
