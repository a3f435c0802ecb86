/* Tells a stereo recording of one animal from a recording of two cages. */
#pragma once
#include "core/spectrum/detector_config.h"
#include "daemon/audio/sound_file.h"

/* Reads a file of two channels until it has had enough calls. Returns whether most of them are on
 * both channels, at the same moment and about equally clear. Microphones in two cages hear each
 * other's animals much less clearly, whatever their gains. */
bool stereo_hears_one_animal(struct sound_file *file, const struct detector_config *detector);
