#include "tests/network/scenes.h"

#include "config/presets.h"
#include "core/memory.h"
#include "core/sim/echo.h"
#include "core/spectrum/noise_floor.h"
#include "tests/network/sounds.h"

#include <stdlib.h>

enum {
    /* The example is preceded by so much plain background, to learn the noise floor from. */
    LEAD_TICKS = 160,
    SEAM_TICKS = 8,
    SCENE_TICKS = LEAD_TICKS + SEAM_TICKS + EXAMPLE_TICKS + SEAM_TICKS,
    MAX_RATE_HZ = 48000,
    MAX_SCENE_FRAMES = 2 * MAX_RATE_HZ,
};
static const double lead_s = LEAD_TICKS / 1e3;
static const double scene_s = SCENE_TICKS / 1e3 + 0.01;
static const uint32_t rates_hz[] = {16000, 22050, 32000, 32000, 32000, 44100};

/* Levels are relative to the song, whose median syllable has an RMS of 1. */
struct scenes {
    const struct source *sources;
    size_t n_sources;
    struct random random;
    bool favours_echo;
    struct audio scene;
    struct intervals calls;
    struct interval known;
    float samples[MAX_SCENE_FRAMES], scratch[MAX_SCENE_FRAMES];
};

struct scenes *scenes_create(const struct source *sources, size_t n_sources, uint64_t seed,
                             bool favours_echo)
{
    struct scenes *self = NEW(struct scenes);
    self->sources = sources;
    self->n_sources = n_sources;
    self->random.state = seed;
    self->favours_echo = favours_echo;
    return self;
}

void scenes_destroy(struct scenes *scenes)
{
    free(scenes->calls.items);
    free(scenes);
}

static struct audio scratch_of(struct scenes *self, double duration_s)
{
    return (struct audio){self->scratch, audio_frames_in(self->scene, duration_s),
                          self->scene.rate_hz};
}

/* Every source is drawn alike, however long it is. Among noises, those without a bird count more.
 */
static const struct recording *draw_recording(struct scenes *self, bool for_pause)
{
    for (;;) {
        const struct source *source = &self->sources[random_index(&self->random, self->n_sources)];
        const struct recording *recording =
            &source->recordings[random_index(&self->random, source->n_recordings)];
        if (for_pause ? recording->pauses.n && (!source->n_calls || happens(&self->random, 0.5))
                      : recording->calls.n)
            return recording;
    }
}

static struct interval draw_interval(struct scenes *self, const struct intervals *intervals)
{
    return intervals->items[random_index(&self->random, intervals->n)];
}

/* Plays a recording from `from_s` on into `sound`, by cubic interpolation. Beyond the ends
 * of `bounds` it is mirrored. */
static struct audio play(struct audio sound, const struct recording *recording,
                         struct interval bounds, double from_s, double speed)
{
    double first = fmax(1, bounds.onset_s * recording->rate_hz);
    double last = fmin((double)recording->n_frames - 3, bounds.offset_s * recording->rate_hz);
    double place = clamp(from_s * recording->rate_hz, first, last);
    double step = speed * recording->rate_hz / sound.rate_hz;
    float gain = (float)(1 / recording->song_rms);
    for (size_t i = 0; i < sound.n_frames; i++) {
        const float *at = recording->samples + (int64_t)place;
        float part = (float)(place - (double)(int64_t)place);
        float cubic = 3 * (at[0] - at[1]) + at[2] - at[-1];
        float square = 2 * at[-1] - 5 * at[0] + 4 * at[1] - at[2];
        sound.samples[i] =
            gain * (at[0] + part / 2 * (at[1] - at[-1] + part * (square + part * cubic)));
        if (place + step > last || place + step < first)
            step = -step;
        place += step;
    }
    return sound;
}

static void add_background(struct scenes *self, const struct recording *recording,
                           double duration_s, double speed)
{
    audio_mix(self->scene,
              play(scratch_of(self, duration_s), recording, recording->quiet, 0, speed), 0, 1);
}

static double draw_speed(struct scenes *self)
{
    return exp(clamp(0.13 * random_normal(&self->random), -0.3, 0.3));
}

static void add_excerpt(struct scenes *self)
{
    const struct recording *recording = draw_recording(self, false);
    struct interval whole = {0, (double)recording->n_frames / recording->rate_hz};
    double speed = draw_speed(self);
    double played_s = (scene_s - lead_s) * speed;
    struct interval call = draw_interval(self, &recording->calls);
    struct interval known = whole;
    for (size_t i = 0; i < recording->known.n; i++)
        if (interval_overlap_s(recording->known.items[i], call) > 0)
            known = recording->known.items[i];
    double middle_s = happens(&self->random, 0.75)
                          ? call.onset_s
                          : random_between(&self->random, known.onset_s, known.offset_s);
    double from_s = fmax(
        0, fmin(middle_s - random_between(&self->random, 0, played_s), whole.offset_s - played_s));
    add_background(self, recording, lead_s, speed);
    audio_mix(self->scene,
              play(scratch_of(self, scene_s - lead_s), recording, whole, from_s, speed), lead_s, 1);
    double zero_s = lead_s - from_s / speed;
    for (size_t i = 0; i < recording->calls.n; i++) {
        call = recording->calls.items[i];
        intervals_add(&self->calls, (struct interval){zero_s + call.onset_s / speed,
                                                      zero_s + call.offset_s / speed});
    }
    self->known = (struct interval){zero_s + known.onset_s / speed,
                                    zero_s + fmin(known.offset_s, whole.offset_s) / speed};
}

/* Adds one syllable of a recording with up to `margin_s` of what lay around it, and returns its
 * duration. */
static double paste_syllable(struct scenes *self, const struct recording *recording,
                             struct random choice, double at_s, double margin_s, double gain)
{
    size_t index = random_index(&choice, recording->calls.n);
    const struct interval *call = &recording->calls.items[index];
    double speed = random_scale(&choice, 0.8, 1.25);
    double before_s =
        clamp(index ? (call->onset_s - call[-1].offset_s) / 2 : call->onset_s, 0, margin_s);
    double after_s = clamp(
        index + 1 < recording->calls.n ? (call[1].onset_s - call->offset_s) / 2 : 1, 0, margin_s);
    double duration_s = (call->offset_s - call->onset_s) / speed;
    struct audio sound = scratch_of(self, fmin(duration_s + (before_s + after_s) / speed, scene_s));
    play(sound, recording, (struct interval){0, INFINITY}, call->onset_s - before_s, speed);
    audio_fade(sound, fmax(before_s, 0.001), fmax(after_s, 0.001));
    audio_mix(self->scene, sound, at_s - before_s / speed, gain);
    return duration_s;
}

/* Syllables are real ones from the recording, or else simulated. In a trill, each repeats the last.
 */
static void add_sequence(struct scenes *self, const struct recording *recording, double min_gap_s)
{
    struct random *random = &self->random;
    double repeat_chance = happens(random, 0.3) ? 0.9 : 0.1;
    double usual_gap_s =
        random_scale(random, min_gap_s, !recording && happens(random, 0.55) ? 3 * min_gap_s : 0.25);
    double spread_db = random_between(random, 0, 22);
    double margin_s = fmax(0, 0.6 * (usual_gap_s / 2 - 0.002));
    struct random choice = {random_bits(random)};
    double gap_s = usual_gap_s;
    double gain = 1;
    for (double at_s = lead_s + random_between(random, 0.01, 0.4); at_s < scene_s;) {
        double duration_s;
        if (recording) {
            duration_s = paste_syllable(self, recording, choice, at_s, margin_s, gain);
        } else {
            struct audio sound = simulate_syllable(scratch_of(self, MAX_SOUND_S), choice);
            audio_mix(self->scene, sound, at_s, gain);
            duration_s = (double)sound.n_frames / sound.rate_hz;
        }
        intervals_add(&self->calls, (struct interval){at_s, at_s + duration_s});
        at_s += duration_s + gap_s + (happens(random, 0.07) ? random_between(random, 0, 0.6) : 0);
        if (happens(random, repeat_chance))
            continue;
        choice.state = random_bits(random);
        gap_s = fmax(min_gap_s, usual_gap_s * random_scale(random, 0.5, 2));
        gain = random_gain(random, -spread_db, spread_db / 3);
    }
}

/* Of a few stretches without calls the loudest is taken, since most hold nothing. */
static void add_real_noise(struct scenes *self, double rms)
{
    const struct recording *recording = draw_recording(self, true);
    double speed = draw_speed(self);
    double played_s = (scene_s - lead_s) * speed;
    struct interval loudest = {0};
    double loudest_rms = -1;
    for (int i = 0; i < 3; i++) {
        struct interval pause = draw_interval(self, &recording->pauses);
        pause.onset_s = random_between(&self->random, pause.onset_s, pause.offset_s - played_s);
        double own_rms =
            recording_rms(recording, (struct interval){pause.onset_s, pause.onset_s + played_s});
        if (own_rms > loudest_rms) {
            loudest = pause;
            loudest_rms = own_rms;
        }
    }
    /* The recording's own hiss must stay well below the song. */
    double gain = recording->song_rms * fmin(rms / (loudest_rms + 1e-9),
                                             0.08 / recording_rms(recording, recording->quiet));
    struct audio noise = scratch_of(self, scene_s);
    struct audio lead = play(scratch_of(self, lead_s), recording, recording->quiet, 0, speed);
    play((struct audio){noise.samples + lead.n_frames, noise.n_frames - lead.n_frames,
                        noise.rate_hz},
         recording, loudest, 0, speed);
    if (happens(&self->random, 0.4)) {
        float energy = vector_dot(noise.samples, noise.samples, noise.n_frames);
        simulate_ringing(noise, &self->random);
        gain *= sqrt(energy / (vector_dot(noise.samples, noise.samples, noise.n_frames) + 1e-9));
    }
    audio_mix(self->scene, noise, 0, gain);
}

static void add_cage_noises(struct scenes *self)
{
    struct random *random = &self->random;
    bool has_song = self->calls.n;
    if (happens(random, has_song ? 0.4 : 0.65))
        add_real_noise(self, random_gain(random, -30, has_song ? -1 : 3));
    if (!happens(random, has_song ? 0.4 : 0.65))
        return;
    for (size_t n = 1 + random_index(random, 5); n--;) {
        struct audio noise = simulate_cage_noise(scratch_of(self, MAX_SOUND_S), random);
        double at_s = random_between(random, lead_s, scene_s);
        audio_mix(self->scene, noise, at_s, random_gain(random, -30, has_song ? 0 : 6));
    }
}

/* Annotators leave a little of the echo in each call. */
static void add_echo(struct scenes *self, double decay_ms, bool is_strong)
{
    struct audio wet = scratch_of(self, scene_s);
    memcpy(wet.samples, self->samples, wet.n_frames * sizeof *wet.samples);
    struct echo *echo = echo_create(decay_ms, (uint32_t)wet.rate_hz, random_bits(&self->random));
    echo_apply(echo, wet.samples, wet.n_frames);
    echo_destroy(echo);
    audio_mix(self->scene, wet, 0, random_scale(&self->random, is_strong ? 5 : 0.2, 20));
    for (size_t i = 0; i < self->calls.n; i++) {
        struct interval *call = &self->calls.items[i];
        double gap_s = i + 1 < self->calls.n ? call[1].onset_s - call->offset_s : 1;
        call->offset_s += clamp(gap_s / 8, 0, decay_ms * 3e-5);
    }
}

/* Now and then the hiss comes on suddenly, as from a fan or a noise gate, or has a tone in it. */
static void add_hiss(struct scenes *self, double rms)
{
    struct random *random = &self->random;
    struct audio hiss = scratch_of(self, scene_s);
    for (size_t i = 0; i < hiss.n_frames; i++)
        hiss.samples[i] = random_hiss(random);
    double corner_hz = random_scale(random, 300, 5000);
    if (happens(random, 0.6))
        audio_filter(hiss, (struct filter){corner_hz, 0.5, 1, 0.7, random_gain(random, -20, 0)});
    if (happens(random, 0.08)) {
        float step = (float)(2 * M_PI * random_between(random, 0.02, 0.4));
        float amplitude = (float)random_gain(random, -15, 10);
        for (size_t i = 0; i < hiss.n_frames; i++)
            hiss.samples[i] += amplitude * sinf(step * (float)i);
    }
    if (happens(random, 0.06)) {
        float gain = (float)random_gain(random, -40, -3);
        for (size_t i = audio_frames_in(hiss, random_between(random, lead_s, scene_s)); i--;)
            hiss.samples[i] *= gain;
    }
    audio_mix(self->scene, hiss, 0, rms);
}

static void add_microphone(struct scenes *self, double song_rms)
{
    struct random *random = &self->random;
    double centre_hz = random_scale(random, 800, 9000);
    double quality = random_scale(random, 0.4, 2);
    double low_gain = random_gain(random, -10, 6);
    double middle_gain = random_gain(random, -8, 8);
    audio_filter(self->scene, (struct filter){centre_hz, quality, low_gain, middle_gain,
                                              random_gain(random, -12, 6)});
    if (happens(random, 0.3))
        audio_filter(self->scene,
                     (struct filter){random_scale(random, 200, 1000), 0.7, .high_gain = 1});
    if (!happens(random, 0.05))
        return;
    float limit = (float)(song_rms * random_between(random, 1, 5));
    for (size_t i = 0; i < self->scene.n_frames; i++)
        self->samples[i] = larger(-limit, smaller(self->samples[i], limit));
}

/* Returns the RMS that the song has come to. */
static double compose(struct scenes *self)
{
    struct random *random = &self->random;
    double kind = random_between(random, 0, 1);
    bool is_simulated = kind >= 0.62;
    bool is_hard = is_simulated && self->favours_echo;
    /* Nobody could hear a brief gap through a long echo. */
    double echo_ms = happens(random, is_hard        ? 0.8
                                     : is_simulated ? 0.55
                                                    : 0.33)
                         ? random_scale(random, is_hard ? 40 : 20, 200)
                         : 0;
    if (kind < 0.43) {
        add_excerpt(self);
    } else {
        const struct recording *recording = draw_recording(self, false);
        if (!is_simulated || happens(random, 0.4))
            add_background(self, recording, scene_s, draw_speed(self));
        if (kind < 0.88)
            add_sequence(self, is_simulated ? NULL : recording, 0.003 + echo_ms / 2e4);
    }
    add_cage_noises(self);
    double song_rms = 1;
    if (echo_ms > 0) {
        float dry = vector_dot(self->samples, self->samples, self->scene.n_frames);
        add_echo(self, echo_ms, is_hard);
        song_rms = sqrt((vector_dot(self->samples, self->samples, self->scene.n_frames) + 1e-9) /
                        (dry + 1e-9));
    }
    add_hiss(self, song_rms * (happens(random, 0.15) ? random_gain(random, -80, -50)
                                                     : random_gain(random, -50, -11)));
    add_microphone(self, song_rms);
    return song_rms;
}

/* The floor is mostly learned from the lead, and else from the song, as in a clip that it fills. */
static void take_features(struct scenes *self, struct spectrogram *spectrogram,
                          const struct detector_config *config, double song_rms,
                          struct example *example)
{
    struct random *random = &self->random;
    for (size_t done = 0; done < self->scene.n_frames;)
        done += spectrogram_feed(spectrogram, self->samples + done, self->scene.n_frames - done);
    uint64_t first = LEAD_TICKS + SEAM_TICKS;
    struct noise_floor *floor = noise_floor_create(spectrogram, 1);
    noise_floor_learn(floor, happens(random, 0.85)
                                 ? (struct span){SEAM_TICKS, LEAD_TICKS - SEAM_TICKS}
                                 : (struct span){first, first + EXAMPLE_TICKS});
    struct feature_meter *meter = feature_meter_create(spectrogram, config);
    if (happens(random, 0.7))
        feature_meter_set_peak(meter, (float)pow(song_rms * random_gain(random, -10, 18), 2));
    for (uint64_t tick = 0; tick < EXAMPLE_TICKS; tick++) {
        const float *background = noise_floor_power(floor);
        feature_meter_add(meter, first + tick, background, &example->features[tick / STEP_TICKS]);
        if (!column_has_sound(spectrogram, first + tick, background))
            noise_floor_add(floor, first + tick);
    }
    feature_meter_destroy(meter);
    noise_floor_destroy(floor);
}

void scenes_draw(void *scenes, struct example *example)
{
    struct scenes *self = scenes;
    struct random *random = &self->random;
    uint32_t rate_hz = rates_hz[random_index(random, COUNT_OF(rates_hz))];
    self->scene = (struct audio){self->samples, (size_t)(scene_s * rate_hz), rate_hz};
    memset(self->samples, 0, self->scene.n_frames * sizeof *self->samples);
    self->calls.n = 0;
    self->known = (struct interval){0, scene_s};
    double song_rms = compose(self);

    struct detector_config config = preset_detectors[PRESET_FINCH];
    if (happens(random, 0.1))
        config.threshold_db = random_between(random, -2, 6);
    struct spectrogram *spectrogram = spectrogram_create(&config, rate_hz, 2e3 * scene_s);
    take_features(self, spectrogram, &config, song_rms, example);
    struct tick_times times = {(double)spectrogram_frame_of(spectrogram, LEAD_TICKS + SEAM_TICKS) /
                                   rate_hz,
                               spectrogram->hop_ms / 1e3};
    spectrogram_destroy(spectrogram);
    example_label(example, times, &self->calls, self->known);

    /* A recording may end anywhere, and is then followed by digital silence. */
    size_t end = happens(random, 0.05) ? EXAMPLE_STEPS - random_index(random, 64) : EXAMPLE_STEPS;
    memset(example->features + end, 0, (EXAMPLE_STEPS - end) * sizeof *example->features);
    memset(example->is_in_call + end * STEP_TICKS, 0,
           (EXAMPLE_STEPS - end) * STEP_TICKS * sizeof(bool));
}
