/* Decides what a cage of a folder does with a file: begins a recording, goes on with one, or has
 * had it already.
 *
 * As in analyze, two files are one if they have the same audio, and either the same name or the
 * earlier is gone. Here they are also one if they have the same start, or the same first sound and
 * place, since a file may grow after it has been taken. */
#pragma once
#include "daemon/capture/cage.h"
#include "daemon/source/file_survey.h"
#include "daemon/source/folder_listing.h"

/* Whether the cage could listen to such a file. */
bool file_fits_cage(const struct sound_file *file, const struct cage_config *cage,
                    struct error *error);

/* The plan's resumption is NULL if the cage has had the file. The transaction must be saved before
 * the cage begins. Failures of reading stick to the database. */
struct cage_file file_plan_make(const struct cage *cage, const struct folder_listing *listing,
                                const struct file_version *version,
                                const struct file_survey *survey, struct database *database,
                                struct transaction *transaction);
