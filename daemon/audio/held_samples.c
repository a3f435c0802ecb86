#include "daemon/audio/held_samples.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <string.h>

struct held_samples {
    const char *data;
    sf_count_t bytes, position;
};

static sf_count_t length_of(void *held)
{
    return ((struct held_samples *)held)->bytes;
}

static sf_count_t position_of(void *held)
{
    return ((struct held_samples *)held)->position;
}

static sf_count_t seek(sf_count_t offset, int whence, void *user)
{
    struct held_samples *held = user;
    held->position = offset + (whence == SEEK_CUR   ? held->position
                               : whence == SEEK_END ? held->bytes
                                                    : 0);
    return held->position;
}

static sf_count_t read_bytes(void *to, sf_count_t bytes, void *user)
{
    struct held_samples *held = user;
    size_t count = size_min((size_t)bytes, size_less((size_t)held->bytes, (size_t)held->position));
    memcpy(to, held->data + held->position, count);
    held->position += (sf_count_t)count;
    return (sf_count_t)count;
}

struct held_samples *held_samples_open(const void *samples, size_t bytes, SF_INFO *info,
                                       SNDFILE **handle)
{
    struct held_samples *held = NEW(struct held_samples);
    *held = (struct held_samples){samples, (sf_count_t)bytes};
    SF_VIRTUAL_IO functions = {length_of, seek, read_bytes, .tell = position_of};
    *handle = sf_open_virtual(&functions, SFM_READ, info, held);
    return held;
}
