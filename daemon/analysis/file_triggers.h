/* Tries the configuration's triggers on the files of analyze. Their outputs are only pretended.
 * Each animal has triggers of its own, which remember its earlier files. */
#pragma once
#include "daemon/capture/cage_triggers.h"
#include "daemon/store/recordings.h"

/* Fails if a trigger could not be tried on files with these settings. */
bool file_triggers_check(const struct config *config, const struct cage_config *cage,
                         bool has_given_segments, struct error *error);

/* Set the first. The rest start as zeros. */
struct file_triggers {
    const struct detector_config *detector;
    struct vocabulary animals; /* It gives the index of each item. */
    struct tried_triggers {
        struct outputs *outputs;
        struct cage_triggers *triggers;
    } * items;
    size_t capacity;
};

/* Writes the triggers for a recording, or NULL if the configuration has none. */
bool file_triggers_choose(struct file_triggers *self, const struct call_path *path,
                          const struct recording *recording, struct cage_triggers **triggers,
                          struct error *error);

/* Logs what each trigger has done, and frees them. */
void file_triggers_finish(struct file_triggers *self, const struct config *config);
