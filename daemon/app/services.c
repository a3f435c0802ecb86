#include "daemon/app/services.h"

#include "config/settings.h"

struct cage_reports services_own_cages(const struct services *services)
{
    struct cage_reports reports = {0};
    cage_set_add_reports(services->cage_set, &reports);
    return reports;
}

void services_gather_status(const struct services *services, struct daemon_status *status)
{
    const struct engine *engine = services->engine;
    struct store_status store = store_status(engine->store);
    *status = (struct daemon_status){.host = engine->config->host,
                                     .dashboard_link = services->dashboard_link,
                                     .last_seq = store.last_seq,
                                     .n_unsaved = store.n_unsaved,
                                     .learn_cpu_s = learner_last_cpu_s(engine->learner),
                                     .n_backups = calls_file_backup_count(),
                                     .has_broker = services->uplink,
                                     .cages = services_own_cages(services),
                                     .outlook = audio_writer_disk_outlook(engine->audio_writer)};
    daemon_status_add_disk(status, is_name(status->host) ? status->host : "", store.free_mb);
    if (services->uplink)
        status->broker = uplink_status(services->uplink);
    if (services->hub)
        hub_add_to_status(services->hub, status);
}
