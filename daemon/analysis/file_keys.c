#include "daemon/analysis/file_keys.h"

#include "core/numbers.h"
#include "daemon/analysis/file_cages.h"
#include "proto/metadata.h"

#include <stdlib.h>

static int by_id(const void *id, const void *recording)
{
    return compare_numbers(*(const double *)id,
                           (double)((const struct stored_recording *)recording)->id);
}

static void set_keys(struct file_cages *cages, struct stored_recording *recording,
                     const cJSON *keys, struct transaction *transaction)
{
    char *changes = metadata_changes(recording->metadata, keys);
    transaction_set_metadata(transaction, recording->id, changes);
    free(changes);
    char *amended = metadata_amend(recording->metadata, keys);
    free(recording->metadata);
    recording->metadata = amended;
    const char *cage = file_cages_name_for(cages, amended);
    if (json_field(keys, "cage"))
        transaction_set_cage(transaction, recording->id, cage ? cage : DEFAULT_FILE_CAGE);
}

bool file_keys_set(struct database *database, const cJSON *rows, struct transaction *transaction,
                   struct refusal *refusal)
{
    struct stored_recordings all = stored_recordings(database, NULL, 0, INT64_MAX);
    struct file_cages *cages = file_cages_of_names(&all);
    bool is_known = true;
    for (const cJSON *row = rows->child; is_known && row; row = row->next) {
        double id = json_number(row, "recording");
        struct stored_recording *recording =
            all.n ? bsearch(&id, all.items, all.n, sizeof *all.items, by_id) : NULL;
        is_known =
            recording || refuse(refusal, "unknown_recording", "there is no recording %.0f", id);
        if (recording)
            set_keys(cages, recording, json_field(row, "metadata"), transaction);
    }
    file_cages_close(cages);
    stored_recordings_free(&all);
    return is_known;
}
