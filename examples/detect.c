/* Prints a line for each call in a sound file. Usage: detect PRESET FILE
 * Build it with: cc detect.c -o detect $(pkg-config --cflags --libs squeak sndfile) */
#include <err.h>
#include <sndfile.h>
#include <squeak.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: detect PRESET FILE");
    SF_INFO info = {0};
    SNDFILE *file = sf_open(argv[2], SFM_READ, &info);
    if (!file)
        errx(1, "%s: %s", argv[2], sf_strerror(NULL));
    struct squeak_options options = {
        .preset = argv[1], .rate_hz = (uint32_t)info.samplerate, .n_channels = info.channels};
    struct squeak_listener *listener;
    struct squeak_error error;
    if (squeak_create(&options, &listener, &error) < 0)
        errx(1, "%s", error.message);

    static float frames[1 << 16];
    for (sf_count_t n = 1; n > 0;) {
        n = sf_readf_float(file, frames, (1 << 16) / info.channels);
        int status = n > 0 ? squeak_push(listener, frames, (size_t)n) : squeak_finish(listener);
        if (status < 0 || sf_error(file))
            errx(1, "%s: %s", argv[2], status < 0 ? squeak_status_text(status) : sf_strerror(file));
        for (struct squeak_finding found; squeak_next(listener, &found) > 0;) {
            double onset_s = (double)found.onset_frame / info.samplerate, mean_hz;
            if (found.kind == SQUEAK_CALL && squeak_measure(found.call, "mean_hz", &mean_hz) == 0)
                printf("%.6f %.6f %.0f\n", onset_s, (double)found.offset_frame / info.samplerate,
                       mean_hz);
            if (found.kind == SQUEAK_INTERFERENCE)
                warnx("the call at %.6f s is taken back", onset_s);
        }
    }
    squeak_destroy(listener);
    return sf_close(file);
}
