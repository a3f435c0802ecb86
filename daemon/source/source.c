#include "daemon/source/source.h"

#include "core/memory.h"
#include "daemon/source/alsa.h"
#include "daemon/source/direct.h"
#include "daemon/source/microphone.h"
#include "daemon/source/paced.h"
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
        return paced_open(pipe_open(request, failure), pipe_pace);
    default:
        return paced_open(request->source.rate_hz > MAX_PORTAUDIO_RATE_HZ
                              ? direct_open(request, failure)
                              : microphone_open(request, failure),
                          device_pace);
    }
}

bool source_check(const struct source_request *request, uint32_t *rate_hz,
                  struct source_failure *failure)
{
    *rate_hz = (uint32_t)request->source.rate_hz;
    if (request->source.kind == SOURCE_PIPE)
        return pipe_check(request->source.name, failure);
    if (request->source.kind != SOURCE_FILE && request->source.kind != SOURCE_SIMULATOR)
        return alsa_choose(request, SND_PCM_STREAM_CAPTURE, &(struct alsa_choice){0}, failure);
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
        "", "", "USB port ", "USB serial number ", "", "folder ", "pipe ", "simulator, seed "};
    return memory_format("%s%s", prefixes[source->kind], source->name);
}
