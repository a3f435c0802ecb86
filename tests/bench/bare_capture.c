/* The limit that an idle cage is measured against: PortAudio with the daemon's periods, and a bare
 * STFT in its callback. Captures from vmic0 until it is killed. */
#include "tests/support/bare_stft.h"

#include <pa_linux_alsa.h>
#include <portaudio.h>
#include <unistd.h>

static struct bare_stft stft;
static float waiting[1 << 17];
static size_t n_waiting;

static int on_audio(const void *input, void *output, unsigned long n_frames,
                    const PaStreamCallbackTimeInfo *time, PaStreamCallbackFlags flags, void *user)
{
    (void)output, (void)time, (void)flags, (void)user;
    memcpy(waiting + n_waiting, input, n_frames * sizeof *waiting);
    size_t n_done = bare_stft_run(&stft, waiting, n_waiting + n_frames);
    n_waiting += n_frames - n_done;
    memmove(waiting, waiting + n_done, n_waiting * sizeof *waiting);
    return paContinue;
}

int main(void)
{
    bare_stft_start(&stft);
    PaAlsaStreamInfo alsa;
    PaAlsa_InitializeStreamInfo(&alsa);
    alsa.deviceString = "vmic0";
    PaAlsa_SetNumPeriods(50);
    PaStreamParameters input = {paUseHostApiSpecificDeviceSpecification, 1, paFloat32, 0.2, &alsa};
    PaStream *stream;
    if (Pa_Initialize() ||
        Pa_OpenStream(&stream, &input, NULL, 250000, 0, paNoFlag, on_audio, NULL) ||
        Pa_StartStream(stream))
        return 1;
    return pause();
}
