/* A stretch of a recording to see or to hear, with speech left out as it is of clips. */
#pragma once
#include "daemon/proofreading/recording_audio.h"

/* Both add their fields to the reply, and refuse a span that is too long. */
bool excerpt_add_spectrogram(struct recording_audio *audio, struct interval span, cJSON *reply,
                             struct refusal *refusal);
bool excerpt_add_audio(struct recording_audio *audio, struct interval span, cJSON *reply,
                       struct refusal *refusal);
