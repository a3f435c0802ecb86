#include "daemon/source/source.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "daemon/source/alsa.h"
#include "daemon/source/direct.h"
#include "daemon/source/microphone.h"
#include "daemon/source/pipe.h"
#include "daemon/source/playback.h"

struct source *source_open(const struct source_request *request, struct source_failure *failure)
{
    switch (request->source.kind) {
    case SOURCE_FILE:
        return playback_open_file(request, failure);
    case SOURCE_SIMULATOR:
        return playback_open_simulator(request);
    case SOURCE_PIPE:
        return pipe_open(request, failure);
    default:
        return request->source.rate_hz > MAX_PORTAUDIO_RATE_HZ ? direct_open(request, failure)
                                                               : microphone_open(request, failure);
    }
}

bool source_check(const struct source_request *request, uint32_t *rate_hz,
                  struct source_failure *failure)
{
    *rate_hz = (uint32_t)request->source.rate_hz;
    if (request->source.kind == SOURCE_PIPE)
        return pipe_check(request->source.name, failure);
    if (request->source.kind != SOURCE_FILE && request->source.kind != SOURCE_SIMULATOR)
        return alsa_choose(request, &(struct alsa_choice){0}, failure);
    struct source *source = source_open(request, failure);
    if (!source)
        return false;
    *rate_hz = source->rate_hz;
    source->close(source);
    return true;
}

char *source_describe(const struct source_config *source)
{
    static const char *const prefixes[SOURCE_SIMULATOR + 1] = {
        "", "", "USB port ", "USB serial number ", "", "pipe ", "simulator, seed "};
    return memory_format("%s%s", prefixes[source->kind], source->name);
}

VECTORISED void samples_make_safe(float *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        samples[i] = fabsf(samples[i]) < 1e5F ? samples[i] : 0;
}

void samples_take_channel(const float *frames, size_t n_frames, int channels, int channel,
                          float *samples)
{
    if (channels == 1) {
        memcpy(samples, frames, n_frames * sizeof *samples);
        return;
    }
    for (size_t frame = 0; frame < n_frames; frame++)
        samples[frame] = frames[frame * (size_t)channels + (size_t)channel - 1];
}

size_t sample_bytes(enum sample_format format)
{
    return format == FORMAT_S16LE ? 2 : format == FORMAT_S24LE ? 3 : 4;
}

void samples_decode(enum sample_format format, const uint8_t *bytes, size_t count, float *samples)
{
    if (format == FORMAT_F32LE) {
        samples_make_safe(memcpy(samples, bytes, count * sizeof *samples), count);
        return;
    }
    size_t width = sample_bytes(format);
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = 0;
        for (size_t byte = 0; byte < width; byte++)
            bits = bits >> 8 | (uint32_t)*bytes++ << 24;
        samples[i] = (float)(int32_t)bits * 0x1p-31F;
    }
}
