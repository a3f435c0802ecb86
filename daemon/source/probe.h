/* A device opened with alsa-lib, to ask what it does without conversion. */
#pragma once
#include "daemon/source/source.h"

#include <alsa/asoundlib.h>

struct probe {
    snd_pcm_t *pcm;
    snd_pcm_hw_params_t *params; /* all that it can do, until they are narrowed */
};

bool probe_open(struct probe *probe, const char *name, snd_pcm_stream_t direction,
                const char *sysfs, struct source_failure *failure);
void probe_close(struct probe *probe);

/* A sound server accepts any rate, and hides what the hardware behind it does. */
bool probe_is_sound_server(const struct probe *probe);

/* Whether the card is there, but this process may not open it. */
bool card_is_denied(int card);

/* Stops alsa-lib printing to standard error. */
void alsa_silence(void);
