#include "core/channel_set.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Moves past it and the spaces around it. 0 if there is none. */
static int read_channel(const char **text)
{
    *text += strspn(*text, " \t");
    char *end = (char *)*text;
    long channel = isdigit((unsigned char)**text) ? strtol(*text, &end, 10) : 0;
    *text = end + strspn(end, " \t");
    return channel <= MAX_CHANNELS ? (int)channel : 0;
}

bool channel_set_parse(const char *text, channel_set *set)
{
    *set = 0;
    do {
        int first = read_channel(&text);
        int last = first;
        if (*text == '-') {
            text++;
            last = read_channel(&text);
        }
        if (!first || last < first)
            return false;
        for (int channel = first; channel <= last; channel++)
            *set |= channel_set_of(channel);
        text += *text == ',' || *text == ';';
    } while (*text);
    return true;
}

void channel_set_format(channel_set set, char *text, size_t bytes)
{
    size_t used = 0;
    text[0] = '\0';
    for (int channel = 0; used < bytes && (channel = channel_set_next(set, channel));)
        used += (size_t)snprintf(text + used, bytes - used, "%s%d", used ? ", " : "", channel);
}

void channel_copy_samples(const float *frames, size_t n_frames, int n_channels, int channel,
                          float *samples)
{
    if (n_channels == 1) {
        memcpy(samples, frames, n_frames * sizeof *samples);
        return;
    }
    for (size_t frame = 0; frame < n_frames; frame++)
        samples[frame] = frames[frame * (size_t)n_channels + (size_t)channel - 1];
}
