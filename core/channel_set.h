/* Some of a source's channels, which count from 1. Channel n is bit n - 1. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_CHANNELS = 64,
    CHANNEL_SET_TEXT_BYTES = 4 * MAX_CHANNELS,
};

typedef uint64_t channel_set;

/* Empty for 0. */
static inline channel_set channel_set_of(int channel)
{
    return channel ? (channel_set)1 << (channel - 1) : 0;
}

static inline bool channel_set_has(channel_set set, int channel)
{
    return set & channel_set_of(channel);
}

/* The lowest after this one; or 0. */
static inline int channel_set_next(channel_set set, int after)
{
    channel_set higher = after < MAX_CHANNELS ? set >> after << after : 0;
    return higher ? __builtin_ctzll(higher) + 1 : 0;
}

static inline int channel_set_highest(channel_set set)
{
    return set ? MAX_CHANNELS - __builtin_clzll(set) : 0;
}

static inline size_t channel_set_count(channel_set set)
{
    return (size_t)__builtin_popcountll(set);
}

/* Where an instrument's pulses come in. */
struct sync_config {
    int channel; /* 0 for none, or with `in_lowest_bit` for the first that is listened to */
    bool in_lowest_bit;
};

/* Copies the samples of one channel out of interleaved frames. */
void channel_copy_samples(const float *frames, size_t n_frames, int n_channels, int channel,
                          float *samples);

/* The text is such as "1, 2" or "1-4". */
bool channel_set_parse(const char *text, channel_set *set);
void channel_set_format(channel_set set, char *text, size_t bytes);
