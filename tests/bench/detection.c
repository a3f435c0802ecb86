/* Detection with measures against a bare STFT, on the simulator and on any files given; and the
 * false calls of an idle hour. */
#include "core/memory.h"
#include "daemon/audio/sound_file.h"
#include "daemon/system/clock.h"
#include "tests/support/bare_stft.h"
#include "tests/support/heard.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    RATE_HZ = 250000,
    N_REPEATS = 7,
    IDLE_SEEDS = 3,
};

static double cpu_s(void)
{
    return thread_cpu_s();
}

/* Frees the audio. Each time is the best of several, taken in turn. */
static void race(const char *title, struct audio *pieces, size_t n_pieces)
{
    static struct bare_stft stft;
    bare_stft_start(&stft);
    double audio_s = 0, bare_s = 0, own_s = 0;
    for (struct audio *audio = pieces; audio < pieces + n_pieces; audio++) {
        double min_bare_s = INFINITY, min_own_s = INFINITY;
        for (int repeat = 0; repeat < N_REPEATS; repeat++) {
            double began_s = cpu_s();
            bare_stft_run(&stft, audio->samples, audio->n);
            double between_s = cpu_s();
            struct heard heard = hear_audio(&preset_detectors[PRESET_MOUSE], *audio, 1000);
            min_own_s = fmin(min_own_s, cpu_s() - between_s);
            min_bare_s = fmin(min_bare_s, between_s - began_s);
            heard_free(&heard);
        }
        audio_s += (double)audio->n / RATE_HZ;
        bare_s += min_bare_s;
        own_s += min_own_s;
        free(audio->samples);
    }
    printf("%s: %.2f x the bare STFT (%.0f against %.0f x real time)\n", title, own_s / bare_s,
           audio_s / own_s, audio_s / bare_s);
    fftwf_destroy_plan(stft.plan);
}

static void race_simulated(const char *title, double vocal_share)
{
    struct audio audio = audio_hiss(RATE_HZ, 30, 0, 1);
    struct simulator *simulator =
        simulator_create(&(struct simulation){1, vocal_share, .variation = 1}, RATE_HZ, NULL, NULL);
    simulator_render(simulator, audio.samples, audio.n);
    simulator_destroy(simulator);
    race(title, &audio, 1);
}

static void race_files(char **paths, size_t count)
{
    struct audio *pieces = NEW_ARRAY(struct audio, count);
    for (size_t i = 0; i < count; i++) {
        struct error error = {"each file must be mono at 250 kHz"};
        struct sound_file *file = sound_file_open(paths[i], 0, &error);
        if (!file || file->rate_hz != RATE_HZ || file->channels != 1) {
            fprintf(stderr, "%s\n", error.message);
            exit(1);
        }
        pieces[i] = (struct audio){NEW_ARRAY(float, file->n_frames), file->n_frames, RATE_HZ};
        sound_file_read(file, pieces[i].samples, pieces[i].n);
        sound_file_close(file);
    }
    race("the files", pieces, count);
    free(pieces);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--idle") == 0) {
        race_simulated("simulated, idle", 0);
        return 0;
    }
    race_simulated("simulated, idle", 0);
    race_simulated("simulated, calling a third of the time", 1.0 / 3);
    if (argc > 1)
        race_files(argv + 1, (size_t)argc - 1);
    for (uint64_t seed = 1; seed <= IDLE_SEEDS; seed++) {
        fflush(stdout);
        struct heard heard = hear_simulation((struct simulation){seed, .equipment = true}, 3600);
        printf("an idle hour, seed %d: %zu false calls, %zu retracted onsets\n", (int)seed, heard.n,
               heard.n_retracts);
        heard_free(&heard);
    }
    return 0;
}
