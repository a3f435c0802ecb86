/* Carries audio from the capture callback to a signal thread: one writer, one reader, no locks. */
#pragma once
#include "daemon/source/source.h"

struct ring;

struct ring *ring_create(size_t n_frames, int channels, enum sample_format format);
void ring_destroy(struct ring *ring);

/* Never waits or allocates. Drops the frames if they do not fit; the reader then sees a jump. */
void ring_write(struct ring *ring, const void *frames, size_t n_frames, uint64_t first_frame,
                double arrival_s);

/* Fills in the block but for its backlog, waiting at most so long. Returns the frames left. */
size_t ring_read(struct ring *ring, struct block *block, double wait_s);
