#include "daemon/hub/lost_versions.h"

#include "config/settings.h"
#include "daemon/system/log.h"
#include "proto/dictionary_file.h"

#include <stdlib.h>
#include <string.h>

/* A host that is gone for good must not stop all learning. */
static const double max_wait_for_hosts_s = 120;

void lost_versions_skip(struct engine *engine, const struct version_in_use *version)
{
    /* An id is the name, a dash and a hash. */
    const char *id = version->dictionary;
    const char *dash = strrchr(id, '-');
    char *name = memory_format("%.*s", dash ? (int)(dash - id) : 0, id);
    struct dictionary_identity own =
        dictionary_registry_own_identity(engine->registry, name, version->preset);
    struct live_dictionary *live =
        strcmp(own.id, id) == 0 && is_dotted_name(name, sizeof own.name)
            ? dictionary_registry_get(engine->registry, &own, &(struct error){0})
            : NULL;
    free(name);
    if (live && live_dictionary_skip(live, version->issued))
        log_warning("hosts have had version %d of %s, which this store lacks; was it "
                    "restored from a backup? "
                    "New types get labels from %d on; edits since the backup must be made again",
                    version->issued.version, id, live_dictionary_issued(live).next_label);
}

void lost_versions_subscribe(const struct engine *engine, struct broker *broker)
{
    broker_subscribe(broker, engine->config->host, "-", "labels/#");
}

bool lost_versions_take(struct engine *engine, const char *topic, const char *text, size_t bytes)
{
    if (!strstr(topic, "/-/labels/"))
        return false;
    struct dictionary_file file = {0};
    if (bytes <= MAX_DICTIONARY_BYTES && dictionary_file_read(text, &file, &(struct error){0})) {
        struct version_in_use version = {
            .preset = file.preset,
            .issued = {file.dictionary->version, file.dictionary->next_label}};
        memcpy(version.dictionary, file.dictionary->id, sizeof version.dictionary);
        lost_versions_skip(engine, &version);
    }
    dictionary_file_free(&file);
    return true;
}

bool lost_versions_are_known(const struct hosts *hosts, double connected_s)
{
    bool have_all_reported = true;
    for (const struct host *host = hosts->first; host; host = host->next)
        have_all_reported &= isfinite(host->last_status_s);
    return have_all_reported || connected_s >= max_wait_for_hosts_s;
}
