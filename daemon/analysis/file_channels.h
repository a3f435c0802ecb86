/* Decides which channels of a file are listened to, and which of them belong to one animal. */
#pragma once
#include "daemon/analysis/file_reader.h"
#include "daemon/audio/sound_file.h"

/* Each becomes a recording. */
struct file_animal {
    channel_set channels;
    struct sheet_row row;
};

struct file_channels {
    struct file_animal animals[MAX_CHANNELS];
    size_t n_animals;
    channel_set listened, with_pulses; /* the second were left out unasked */
    bool is_stereo; /* Two channels have been joined unasked, since they hear the same calls. */
};

/* Leaves the file at its start. */
bool file_channels_choose(const struct file_reader *reader, struct sound_file *file,
                          struct file_channels *chosen, struct error *error);
