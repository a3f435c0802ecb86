#include "daemon/output/stimulus.h"

#include "core/memory.h"
#include "core/random.h"
#include "daemon/audio/sound_file.h"
#include "daemon/system/clock.h"

#include <stdlib.h>
#include <string.h>

enum {
    EDGE_SECTIONS = 4, /* Each edge of a band is a Butterworth filter of order 8. */
};
/* A sudden start would click outside the band. A longer ramp would delay the noise. */
static const double ramp_s = 0.0005;
/* The ringing of the lowest edge that is allowed has died away by then. */
static const double filter_memory_s = 0.2;

struct biquad {
    double b0, b1, a1, a2; /* In a low or high pass, b2 equals b0. */
    double z1, z2;
};

struct stimulus {
    enum output_means kind;
    uint32_t rate_hz;
    size_t n_frames;
    double gain;
    float *samples; /* Only a file has them. */
    struct random random;
    struct biquad sections[2 * EDGE_SECTIONS];
    int n_sections;
};

/* The coefficients are those of R. Bristow-Johnson's "Audio EQ Cookbook". `side` is 1 to pass what
 * is below the edge, and -1 for what is above it. */
static void add_edge(struct stimulus *self, double edge_hz, double side)
{
    double angle = 2 * M_PI * edge_hz / self->rate_hz;
    for (int i = 0; i < EDGE_SECTIONS; i++) {
        double alpha = sin(angle) * cos(M_PI * (2 * i + 1) / (4 * EDGE_SECTIONS));
        double b0 = (1 - side * cos(angle)) / 2 / (1 + alpha);
        self->sections[self->n_sections++] = (struct biquad){.b0 = b0,
                                                             .b1 = 2 * side * b0,
                                                             .a1 = -2 * cos(angle) / (1 + alpha),
                                                             .a2 = (1 - alpha) / (1 + alpha)};
    }
}

static double filter(struct stimulus *self, double sample)
{
    for (struct biquad *at = self->sections; at < self->sections + self->n_sections; at++) {
        double out = at->b0 * sample + at->z1;
        at->z1 = at->b1 * sample - at->a1 * out + at->z2;
        at->z2 = at->b0 * sample - at->a2 * out;
        sample = out;
    }
    return sample;
}

static void prepare_noise(struct stimulus *self, const struct output_config *config)
{
    self->random.state = (uint64_t)(1e9 * clock_wall_s(system_clock));
    if (!isnan(config->low_hz))
        add_edge(self, config->low_hz, -1);
    if (!isnan(config->high_hz))
        add_edge(self, config->high_hz, 1);
    /* A filter scales the power of white noise by the energy of its impulse response. */
    size_t n_frames = (size_t)(filter_memory_s * self->rate_hz);
    double energy = 0;
    for (size_t i = 0; i < n_frames; i++)
        energy += pow(filter(self, i == 0), 2);
    self->gain /= sqrt(energy);
    /* The first firing must find the filter as full as any later one does. */
    for (size_t i = 0; i < n_frames; i++)
        filter(self, random_normal(&self->random));
}

static bool read_samples(struct stimulus *self, struct sound_file *file,
                         const struct output_config *config, struct error *error)
{
    if (file->channels != 1)
        return error_set(error, "it has %d channels, and must have one", file->channels);
    self->rate_hz = file->rate_hz;
    size_t max_frames = (size_t)(config->max_duration_ms * file->rate_hz / 1e3);
    size_t capacity = 0;
    for (size_t n_read = 1; n_read && self->n_frames <= max_frames; self->n_frames += n_read) {
        RESERVE(self->samples, capacity, self->n_frames + 1);
        n_read = sound_file_read(file, self->samples + self->n_frames, capacity - self->n_frames);
    }
    if (self->n_frames > max_frames)
        return error_set(error, "it lasts longer than max_duration_ms (%g)",
                         config->max_duration_ms);
    return sound_file_check_end(file, error);
}

static bool set_file_level(struct stimulus *self, double level_dbfs, struct error *error)
{
    float peak = 0;
    for (size_t i = 0; i < self->n_frames; i++) {
        if (!isfinite(self->samples[i]))
            return error_set(error, "it has samples that are not numbers");
        peak = fmaxf(peak, fabsf(self->samples[i]));
    }
    if (peak == 0)
        return error_set(error, "it holds no sound");
    self->gain = isnan(level_dbfs) ? 1 : self->gain / peak;
    return peak <= 1 || !isnan(level_dbfs) ||
           error_set(error, "it goes beyond full scale; set level_dbfs");
}

static bool load_file(struct stimulus *self, const struct output_config *config,
                      struct error *error)
{
    struct sound_file *file = sound_file_open(config->sound, 0, error);
    if (!file)
        return error_prefix(error, "sound is not noise, pulse or a file that can be read");
    bool is_fit =
        read_samples(self, file, config, error) && set_file_level(self, config->level_dbfs, error);
    sound_file_close(file);
    return is_fit || error_prefix(error, "%s", config->sound);
}

struct stimulus *stimulus_create(const struct output_config *config, struct error *error)
{
    struct stimulus *self = NEW(struct stimulus);
    self->kind = config->kind;
    self->gain = pow(10, config->level_dbfs / 20);
    if (config->kind != OUTPUT_FILE) {
        self->rate_hz = (uint32_t)config->rate_hz;
        self->n_frames = (size_t)lround(config->duration_ms * config->rate_hz / 1e3);
    } else if (!load_file(self, config, error)) {
        stimulus_destroy(self);
        return NULL;
    }
    if (config->kind == OUTPUT_NOISE)
        prepare_noise(self, config);
    return self;
}

void stimulus_destroy(struct stimulus *self)
{
    if (self)
        free(self->samples);
    free(self);
}

uint32_t stimulus_rate_hz(const struct stimulus *self)
{
    return self->rate_hz;
}

size_t stimulus_n_frames(const struct stimulus *self)
{
    return self->n_frames;
}

bool stimuli_equal(const struct stimulus *a, const struct stimulus *b)
{
    return a->rate_hz == b->rate_hz && a->n_frames == b->n_frames &&
           (!a->samples || memcmp(a->samples, b->samples, a->n_frames * sizeof *a->samples) == 0);
}

static double noise_sample(struct stimulus *self, size_t frame)
{
    double from_edge_s = fmin((double)frame + 1, (double)(self->n_frames - frame)) / self->rate_hz;
    double ramp = from_edge_s < ramp_s ? (1 - cos(M_PI * from_edge_s / ramp_s)) / 2 : 1;
    return ramp * filter(self, random_normal(&self->random));
}

float stimulus_sample(struct stimulus *self, size_t frame)
{
    double sample = self->kind == OUTPUT_FILE    ? self->samples[frame]
                    : self->kind == OUTPUT_NOISE ? noise_sample(self, frame)
                                                 : 1;
    return (float)fmax(-1, fmin(1, self->gain * sample));
}
