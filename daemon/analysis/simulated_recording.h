/* A simulated recording as a WAV file, and its true calls as a table of annotations. */
#pragma once
#include "core/error.h"
#include "core/sim/simulator.h"

bool simulated_recording_write(const char *wav_path, const char *table_path,
                               const struct simulation *simulation, uint32_t rate_hz,
                               uint64_t n_frames, struct error *error);
