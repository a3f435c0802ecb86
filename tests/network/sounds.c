#include "tests/network/sounds.h"

enum {
    MAX_HARMONICS = 24,
    MAX_NOTES = 4,
    MAX_RESONANCES = 6,
    CONTROL_FRAMES = 16, /* The pitch is worked out anew after so many frames. */
};

static struct audio part_of(struct audio audio, size_t first, double duration_s)
{
    return (struct audio){audio.samples + first, audio_frames_in(audio, duration_s), audio.rate_hz};
}

static void fill_with_hiss(struct audio audio, struct random *random)
{
    for (size_t i = 0; i < audio.n_frames; i++)
        audio.samples[i] = random_hiss(random);
}

/* A stack has a formant, and a high tone has weak harmonics or none. */
static void draw_harmonics(struct random *random, double pitch_hz, float amplitudes[MAX_HARMONICS])
{
    double formant_hz = random_scale(random, 2000, 6000);
    double octaves = random_scale(random, 0.5, 4);
    double falling = pitch_hz > 1800 || happens(random, 0.15) ? random_scale(random, 0.01, 0.8) : 1;
    for (int i = 0; i < MAX_HARMONICS; i++) {
        double distance = falling < 1 ? 0 : log2(pitch_hz * (i + 1) / formant_hz) / octaves;
        amplitudes[i] = (float)(exp(-distance * distance) * fmax(pow(falling, i), 1e-6) *
                                random_gain(random, -9, 0));
    }
}

/* The pitch glides, bends and may have vibrato. A rough voice also jitters from cycle to cycle. */
static void sing_note(struct audio note, struct random *random)
{
    double pitch_hz = happens(random, 0.5)
                          ? random_scale(random, 400, 1800)
                          : random_scale(random, 1800, fmin(8000, 0.4 * note.rate_hz));
    double glide = happens(random, 0.25) ? 0 : 0.35 * random_normal(random);
    if (note.n_frames < audio_frames_in(note, 0.04) && pitch_hz > 1200 && happens(random, 0.5))
        glide = random_between(random, -1.6, 1);
    double bend = happens(random, 0.5) ? 0 : 0.15 * random_normal(random);
    double vibrato = happens(random, 0.75) ? 0 : random_scale(random, 0.005, 0.1);
    double vibrato_step = 2 * M_PI * random_scale(random, 25, 250) / note.rate_hz;
    double jitter = happens(random, 0.6) ? 0 : random_scale(random, 0.005, 0.15);
    float amplitudes[MAX_HARMONICS];
    draw_harmonics(random, pitch_hz, amplitudes);
    double phase = 0;
    double wander = 0;
    for (size_t first = 0; first < note.n_frames; first += CONTROL_FRAMES) {
        double progress = (double)first / (double)note.n_frames;
        wander = 0.7 * wander + 0.7 * jitter * random_hiss(random);
        double step = 2 * M_PI * pitch_hz / note.rate_hz *
                      exp(glide * (progress - 0.5) + bend * sin(M_PI * progress) + wander +
                          vibrato * sin(vibrato_step * (double)first));
        /* The sines of the harmonics follow from Chebyshev's recurrence. */
        float sines[CONTROL_FRAMES], lower[CONTROL_FRAMES] = {0};
        float cosines[CONTROL_FRAMES], sums[CONTROL_FRAMES] = {0};
        for (size_t i = 0; i < CONTROL_FRAMES; i++)
            sincosf((float)(phase + step * (double)i), &sines[i], &cosines[i]);
        for (int harmonic = 0;
             harmonic < MAX_HARMONICS && (!harmonic || (harmonic + 1) * step < M_PI); harmonic++)
            for (size_t i = 0; i < CONTROL_FRAMES; i++) {
                sums[i] += amplitudes[harmonic] * sines[i];
                float higher = 2 * cosines[i] * sines[i] - lower[i];
                lower[i] = sines[i];
                sines[i] = higher;
            }
        memcpy(note.samples + first, sums,
               size_min(CONTROL_FRAMES, note.n_frames - first) * sizeof *sums);
        phase = fmod(phase + step * CONTROL_FRAMES, 2 * M_PI);
    }
}

/* Unlike cage noise, a noisy note keeps to the band of the bird's vocal tract. */
static void hiss_note(struct audio note, struct random *random)
{
    fill_with_hiss(note, random);
    double centre_hz = random_scale(random, 2500, 6500);
    double width = random_scale(random, 1.05, 1.9);
    for (int i = 0; i < 2; i++) {
        audio_filter(note, (struct filter){centre_hz / width, 0.9, .high_gain = 1});
        audio_filter(note, (struct filter){centre_hz * width, 0.9, .low_gain = 1});
    }
}

/* A buzz is one note, although its level dips every few milliseconds. */
static void pulse(struct audio note, struct random *random)
{
    float step = (float)(2 * M_PI * random_scale(random, 90, 400) / note.rate_hz);
    float depth = (float)random_between(random, 0.4, 0.95);
    for (size_t i = 0; i < note.n_frames; i++)
        note.samples[i] *= 1 + depth * cosf(step * (float)i);
}

/* The level dips between the notes of one syllable, but unlike in a gap the voice goes on. */
static void dip(struct audio syllable, size_t middle, struct random *random)
{
    double reach_s = random_between(random, 0.002, 0.008);
    size_t reach =
        size_min(audio_frames_in(syllable, reach_s), size_min(middle, syllable.n_frames - middle));
    float depth = logf((float)random_gain(random, -20, -5));
    for (size_t i = 0; i < 2 * reach; i++) {
        float nearness = sinf((float)M_PI_2 * (float)i / (float)reach);
        syllable.samples[middle - reach + i] *= expf(depth * nearness * nearness);
    }
}

struct audio simulate_syllable(struct audio room, struct random random)
{
    size_t n_notes = happens(&random, 0.78) ? 1 : 2 + random_index(&random, MAX_NOTES - 1);
    struct audio syllable = part_of(room, 0, 0);
    for (size_t i = 0; i < n_notes; i++) {
        bool is_noisy = happens(&random, 0.2);
        double duration_s = is_noisy ? random_scale(&random, 0.022, 0.12)
                            : happens(&random, 0.08)
                                ? random_scale(&random, 0.15, 0.8 / (double)n_notes)
                                : random_scale(&random, 0.008, 0.15);
        struct audio note = part_of(room, syllable.n_frames, duration_s);
        (is_noisy ? hiss_note : sing_note)(note, &random);
        if (happens(&random, 0.1))
            pulse(note, &random);
        audio_set_rms(note, random_gain(&random, -9, 0));
        syllable.n_frames += note.n_frames;
        if (i && happens(&random, 0.4))
            dip(syllable, syllable.n_frames - note.n_frames, &random);
    }
    float swell = happens(&random, 0.4) ? 0 : (float)(0.6 * random_normal(&random));
    for (size_t i = 0; i < syllable.n_frames; i++)
        syllable.samples[i] *= expf(swell * (float)i / (float)syllable.n_frames);
    double rise_s = random_scale(&random, 0.0005, 0.012);
    audio_fade(syllable, rise_s, random_scale(&random, 0.0005, 0.012));
    audio_set_rms(syllable, 1);
    return syllable;
}

/* One knock, or a rattle of several. Each is a burst of noise that dies away. */
static struct audio knocks(struct audio room, struct random *random)
{
    double burst_s = random_scale(random, 0.0003, 0.015);
    double rattle_s = happens(random, 0.5) ? 0 : random_scale(random, 0.02, 0.5);
    double pause_s = random_scale(random, 0.005, 0.08);
    struct audio sound = part_of(room, 0, rattle_s + 7 * burst_s);
    float decay = (float)exp(-1 / (burst_s * room.rate_hz));
    float level = 0;
    for (size_t i = 0, next = 0; i < sound.n_frames; i++) {
        if (i == next && i <= audio_frames_in(room, rattle_s)) {
            level += (float)random_gain(random, -18, 0);
            next += 1 + audio_frames_in(room, random_exponential(random, pause_s));
        }
        sound.samples[i] = (level = decay * level + 1e-12F) * random_hiss(random);
    }
    return sound;
}

static struct audio flaps(struct audio room, struct random *random)
{
    double period_s = random_between(random, 0.028, 0.075);
    size_t n_flaps = 2 + random_index(random, 11);
    double sounding_share = random_between(random, 0.25, 1);
    double rising_share = random_scale(random, 0.05, 0.5);
    double spread_db = random_between(random, 0, 12);
    struct audio sound = part_of(room, 0, period_s * (double)n_flaps);
    memset(sound.samples, 0, sound.n_frames * sizeof *sound.samples);
    for (size_t i = 0; i < n_flaps; i++) {
        struct audio flap =
            part_of(room, audio_frames_in(room, period_s * (double)i), period_s * sounding_share);
        fill_with_hiss(flap, random);
        audio_set_rms(flap, random_gain(random, -spread_db, 0));
        for (int twice = 0; twice < 2; twice++)
            audio_fade(flap, rising_share * period_s * sounding_share, period_s);
    }
    return sound;
}

/* The level of a rustle jumps from grain to grain. */
static struct audio rustle(struct audio room, struct random *random)
{
    double duration_s = random_scale(random, 0.03, 0.8);
    double grain_s = random_scale(random, 0.001, 0.03);
    double spread_db = random_between(random, 0, 30);
    struct audio sound = part_of(room, 0, duration_s);
    for (size_t i = 0; i < sound.n_frames;) {
        size_t end = i + 1 + audio_frames_in(room, random_exponential(random, grain_s));
        for (float gain = (float)random_gain(random, -spread_db, 0);
             i < size_min(end, sound.n_frames); i++)
            sound.samples[i] = gain * random_hiss(random);
    }
    audio_fade(sound, duration_s * random_scale(random, 0.01, 0.5), duration_s);
    return sound;
}

void simulate_ringing(struct audio sound, struct random *random)
{
    double ringing_s = random_scale(random, 0.0005, 0.15);
    double strength = sqrt(1 + ringing_s / 0.005) * random_gain(random, 6, 22);
    for (size_t n = 2 + random_index(random, MAX_RESONANCES); n--;) {
        double centre_hz = random_scale(random, 700, fmin(10e3, 0.45 * sound.rate_hz));
        double quality = M_PI * centre_hz * ringing_s * random_between(random, 0.4, 1);
        audio_filter(sound, (struct filter){centre_hz, fmax(quality, 4), 1,
                                            1 + strength * random_between(random, 0.2, 1), 1});
    }
}

struct audio simulate_cage_noise(struct audio room, struct random *random)
{
    struct audio sound = (happens(random, 0.5)   ? knocks
                          : happens(random, 0.6) ? flaps
                                                 : rustle)(room, random);
    /* The level is that of the noise itself, however long the cage rings on. */
    size_t n_noisy = sound.n_frames;
    if (happens(random, 0.55)) {
        sound = part_of(room, 0, fmin(MAX_SOUND_S, (double)n_noisy / room.rate_hz + 0.5));
        memset(sound.samples + n_noisy, 0, (sound.n_frames - n_noisy) * sizeof *sound.samples);
        simulate_ringing(sound, random);
        audio_fade(sound, 0, 0.3);
    }
    double corner_hz = random_scale(random, 600, 10e3);
    audio_filter(sound, (struct filter){corner_hz, 0.6, 1, 0.7, random_gain(random, -25, 6)});
    audio_set_rms(sound, sqrt(fmin(1, (double)(n_noisy + audio_frames_in(room, 0.02)) /
                                          (double)sound.n_frames)));
    return sound;
}
