/* libsqueak finds the calls of mice, rats and finches in a stream of audio, and measures them. It
 * is the code with which squeakd listens.
 *
 * Make a listener, push audio into it, and take out what it has found:
 *
 *     struct squeak_options options = {.preset = "mouse", .rate_hz = 250000};
 *     struct squeak_listener *listener;
 *     struct squeak_error error;
 *     if (squeak_create(&options, &listener, &error) < 0)
 *         errx(1, "%s", error.message);
 *     for (size_t n = 1; n > 0;) {
 *         n = read_some_frames(frames);
 *         if ((n ? squeak_push(listener, frames, n) : squeak_finish(listener)) < 0)
 *             errx(1, "the audio is not valid");
 *         struct squeak_finding finding;
 *         while (squeak_next(listener, &finding) > 0)
 *             if (finding.kind == SQUEAK_CALL)
 *                 printf("%f s\n", finding.onset_frame / 250000.0);
 *     }
 *     squeak_destroy(listener);
 *
 * Build with `cc program.c $(pkg-config --cflags --libs squeak)`.
 *
 * Frames. A frame is one sample of each channel. Frames count from 0 at the first push, and are
 * the only clock: divide by the sample rate to get seconds.
 *
 * Errors. A function that returns an int gives a negative squeak_status if it fails, and has then
 * changed nothing. If memory runs out, the process aborts.
 *
 * Threads. Use each listener from one thread at a time. Different listeners may be made, used and
 * destroyed on different threads at once. The library opens no file, prints nothing, and does its
 * work on your thread. It changes no setting of FFTW or OpenBLAS, and shares no FFTW planner with
 * you. OpenBLAS, which it loads, starts idle threads unless OPENBLAS_NUM_THREADS is 1. */
#ifndef SQUEAK_H
#define SQUEAK_H
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum squeak_status {
    SQUEAK_OK = 0,
    SQUEAK_BAD_ARGUMENT = -1, /* A pointer is NULL, a name is unknown or a value is out of range. */
    SQUEAK_BAD_SAMPLE = -2,   /* A sample is not a number, or is 100,000 times full scale. */
    SQUEAK_FINISHED = -3,     /* The listener takes no more audio after squeak_finish. */
};

/* Returns a few words of English for any status. */
const char *squeak_status_text(int status);

/* Returns the version of the library, such as "0.3.0". */
const char *squeak_version(void);

/* ---- Making a listener ---- */

/* Returns the name of each preset for an index from 0 on, and NULL after the last. They are
 * "mouse", "mouse-pup", "rat" and "finch". */
const char *squeak_preset_name(size_t index);

/* The frames from onset_frame up to, but not including, offset_frame. */
struct squeak_segment {
    uint64_t onset_frame, offset_frame;
};

/* Only the first two fields are needed; leave the others zero. squeak_create copies them. */
struct squeak_options {
    const char *preset;
    /* From 8,000 to 1,000,000, and high enough for the preset's band: 176,000 for mice, 160,000 for
     * rats and 16,000 for finches, unless a setting lowers high_hz. */
    uint32_t rate_hz;

    /* The number of channels in a frame, up to 64. 0 means 1. */
    int n_channels;
    /* For each channel, the number of the cage in which its microphone is, or 0 to leave the
     * channel out. Cages count from 1, with no number left out. With NULL, all the channels are in
     * cage 1.
     *
     * A call is found once in a cage, on the channel that heard it best. If a rodent's call reaches
     * other cages too, they report it as SQUEAK_OVERHEARD. For that, findings come 0.1 s later
     * with several cages, and now and then 0.6 s. Cages that are not to be compared need a
     * listener each. */
    const int *cages;
    /* The channel, counted from 1, that carries an instrument's sync pulses; or 0. It is not
     * searched for calls. */
    int sync_channel;

    /* Changes to the preset, each as "KEY=VALUE" without spaces, and then NULL. The keys are those
     * of [detection] in squeakd.ini(5): low_hz, high_hz, min_duration_ms, max_duration_ms, gap_ms
     * and threshold_db. */
    const char *const *settings;
    /* The text of a model file from `squeakd train`, made with the same preset and settings. It
     * finds the calls in place of the built-in detector. */
    const char *model;

    /* If this is not NULL, nothing is searched for: these segments are measured as calls, on the
     * first channel of each cage. They are in order of onset, and last 10 s at most. Give none in
     * frames that you skip. One that begins over 50 ms after the end of the audio is left out. */
    const struct squeak_segment *segments;
    size_t n_segments;

    /* If this is not 0, the listener also gives SQUEAK_SOUNDING. */
    int follows_calls;
};

struct squeak_error {
    char message[768]; /* It names the bad value, and what is allowed. */
};

struct squeak_listener;

/* Writes a new listener to *listener, or NULL if it fails. `error` may be NULL. */
int squeak_create(const struct squeak_options *options, struct squeak_listener **listener,
                  struct squeak_error *error);

/* Frees the listener and its findings. It accepts NULL. */
void squeak_destroy(struct squeak_listener *listener);

/* ---- Giving it audio ---- */

/* Takes any number of frames, with their channels interleaved. Full scale is 1, so divide 16-bit
 * samples by 32,768. How the audio is cut into pushes does not change which calls are found.
 *
 * The listener holds back the first max_duration_ms (0.5 s for mice, 5.5 s for rats) while it
 * learns the background, and then searches that too. After that a call is found about gap_ms (16 ms
 * for rodents) after its end, and a bird's 40 ms after. A rat's call that lies within another's 22
 * kHz call is found when that ends. Findings wait in memory until you take them. */
int squeak_push(struct squeak_listener *listener, const float *frames, size_t n_frames);

/* Says that so many frames were lost. Any open call ends, and the count of frames moves on. */
int squeak_skip(struct squeak_listener *listener, uint64_t n_frames);

/* Says that the audio has ended. Call squeak_next afterwards, for the last findings. */
int squeak_finish(struct squeak_listener *listener);

/* ---- Taking what it has found ---- */

enum squeak_kind {
    /* A sound has begun that may be a call. Exactly one SQUEAK_CALL or SQUEAK_RETRACT with the same
     * id follows. Several onsets can be open at once. */
    SQUEAK_ONSET,
    /* The sound was no call of this cage. */
    SQUEAK_RETRACT,
    /* A call has ended. Its onset_frame may differ a little from that of its SQUEAK_ONSET. */
    SQUEAK_CALL,
    /* An earlier SQUEAK_CALL, with this id and onset_frame, has turned out to be no call of this
     * cage. It was equipment, such as the ping of a sensor, or else a SQUEAK_OVERHEARD follows. */
    SQUEAK_INTERFERENCE,
    /* This sound came from another cage. It has an id of its own and no SQUEAK_ONSET. */
    SQUEAK_OVERHEARD,
    /* From onset_frame on, which may lie in the past, a call could be missed, until the
     * onset_frame of the next SQUEAK_AUDIBLE. The search goes on meanwhile. For a rate, leave out
     * that time and the calls that begin in it. Go by frames, and not by the order of findings. */
    SQUEAK_INAUDIBLE,
    /* From onset_frame on, which may lie in the past, calls can be heard again. */
    SQUEAK_AUDIBLE,
    /* A pulse on the sync channel. Each cage reports it. The first few come up to 10 s late, once
     * it is clear which level is the pulse. */
    SQUEAK_PULSE,
    /* From onset_frame to offset_frame, a call had to reach faintest_dbfs to be heard. It comes
     * after each minute, and when the audio ends or breaks off. It is that of the cage's first
     * channel. */
    SQUEAK_SENSITIVITY,
    /* The sound of an open onset goes on, and the audio has been heard up to offset_frame. With
     * follows_calls it comes every millisecond, for the latest onset. None comes for the audio that
     * is held back at the start. */
    SQUEAK_SOUNDING,
};

/* What has been measured of a call; see the functions below. */
struct squeak_call;

/* The picture of a call so far, from which squeakd tells its likely type. */
struct squeak_start;

/* Where an overheard sound came from. */
struct squeak_origin {
    int channel;   /* The channel that heard the sound louder. */
    uint64_t id;   /* The id of the call there, or 0 if none was found. */
    float down_db; /* How much fainter the sound was here. */
};

/* A field is zero where it does not apply. Later versions may add kinds, so pass over any that you
 * do not know. */
struct squeak_finding {
    enum squeak_kind kind;
    int cage;    /* It counts from 1. */
    int channel; /* The channel on which a call was measured, counted from 1. */
    uint64_t id; /* The number of the sound. It is never 0, and some numbers are left out. */
    uint64_t onset_frame;
    uint64_t offset_frame; /* The first frame after a call or a pulse. */
    /* For SQUEAK_CALL and SQUEAK_OVERHEARD. The listener frees it at the next squeak_next. */
    struct squeak_call *call;
    /* For SQUEAK_INAUDIBLE: "masked" by noise, "dead", "stuck", "no_ultrasound", "pulses" or
     * "skipped". The text is never freed. */
    const char *reason;
    /* For SQUEAK_OVERHEARD. */
    struct squeak_origin from;
    /* For SQUEAK_SENSITIVITY. It compares with the measure "mean_dbfs". */
    float faintest_dbfs;
    /* For SQUEAK_ONSET and SQUEAK_SOUNDING: how the sound is just now. The pitch is NaN if it has
     * none. */
    float pitch_hz, level_dbfs;
    /* For those SQUEAK_SOUNDING at which it has grown. It is freed as a call is. */
    struct squeak_start *start;
};

/* Writes the oldest finding that you have not taken, and returns 1. Returns 0 if there is none. */
int squeak_next(struct squeak_listener *listener, struct squeak_finding *finding);

/* ---- Reading a call ---- */

/* Returns the name of each measure for an index from 0 on, and NULL after the last. Among them are
 * "duration_ms", "mean_hz", "min_hz", "max_hz", "peak_dbfs" and "snr_db". squeakd's measures.md
 * defines them all. */
const char *squeak_measure_name(size_t index);

/* Writes the measure of this name. It is NaN if the call has none, as a whistle has no "f0_hz". */
int squeak_measure(const struct squeak_call *call, const char *name, double *value);

/* Writes the name of a whistle's shape, such as "flat", "chevron" or "trill". It is empty for song.
 * The text is never freed. */
int squeak_shape(const struct squeak_call *call, const char **shape);

/* The pitch of a call at even steps from its onset. A bird's is its fundamental. It is NaN where
 * the call is silent, or has no pitch. */
struct squeak_pitches {
    const float *pitch_hz; /* It lasts as long as the call. */
    size_t n_points;
    double step_ms; /* It is longer in a long call. */
};

int squeak_contour(const struct squeak_call *call, struct squeak_pitches *contour);

enum {
    SQUEAK_PATCH_SIDE = 64
};

/* Writes a small spectrogram of the call, in dB above the noise, as cells[time][frequency]. Time
 * spans the call. Frequency rises evenly, over 30 to 126 kHz for mice, 25 to 137 kHz for pups,
 * 15 to 111 kHz for rats and 0.5 to 10 kHz for finches. */
int squeak_patch(const struct squeak_call *call,
                 uint8_t cells[SQUEAK_PATCH_SIDE][SQUEAK_PATCH_SIDE]);

#ifdef __cplusplus
}
#endif
#endif
