/* Lets standard input stand in for a sound file.
 *
 * A recorder's notes may follow the audio, and channels are screened before they are searched. So a
 * stream is first copied to a temporary file, which has no name and so cannot be left behind. */
#pragma once
#include "core/error.h"

/* Reads the stream to its end. From then on, the file of this name is standard input. The name is
 * borrowed for good. Call it before any other thread opens a sound file. */
bool standard_input_take(const char *name, struct error *error);

/* Returns the path to open for this one, which for any other file is the same. */
const char *standard_input_resolve(const char *path);
