/* Makes the clips of a finished result of analyze a fair sample (see fair_sample.h).
 *
 * Calls have no types until every file has been read, so thinning on the way would lose the rare
 * ones. Instead a run writes clips until the quota is full. The sample is then drawn from all
 * calls, and the clips that it lacks are cut from the files. */
#pragma once
#include "config/config.h"
#include "daemon/audio/audio_writer.h"
#include "daemon/audio/sound_file.h"
#include "daemon/store/stretches.h"

/* Returns the file at that path if it still has the recording's audio; or NULL. */
typedef struct sound_file *recording_opener(const struct stored_recording *recording,
                                            const char *path);

/* Takes the folder's lock. `losses` come from the run. If the quota is full, its n_over_quota
 * becomes the number of calls that the sample leaves out, and the others may rise. */
bool result_clips_sample(const char *folder, const struct audio_config *config,
                         recording_opener *open_file, struct audio_losses *losses,
                         struct error *error);
