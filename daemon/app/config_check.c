#include "daemon/app/config_check.h"

#include "daemon/capture/capture_thread.h"
#include "daemon/dictionary/import.h"
#include "daemon/mqtt/broker.h"
#include "daemon/socket/socket.h"

struct config *config_load_for_daemon(const struct config_sources *sources, struct error *error)
{
    struct config *config = config_load(sources, CONFIG_OR_DEFAULT, error);
    bool valid =
        config && socket_check_path(config->socket, error) && broker_check(&config->mqtt, error) &&
        (config->n_cages || config_is_hub(config) ||
         error_set(error, "no cage is configured; \"squeakd devices\" prints a section for "
                          "each microphone, and \"squeakd demo\" needs none"));
    for (size_t i = 0; valid && i < config->n_cages; i++)
        valid = import_check(&config->cages[i], error);
    if (valid)
        return config;
    config_destroy(config);
    return NULL;
}

bool config_check_cage(const struct config *config, const struct cage_config *cage,
                       uint32_t *rate_hz, struct source_failure *failure)
{
    struct source_request request = source_request_for(config, cage);
    if (!source_check(&request, rate_hz, failure))
        return false;
    *failure = (struct source_failure){.health = HEALTH_REFUSED};
    return detector_fits_rate(&cage->detector, *rate_hz, &failure->error) ||
           error_prefix(&failure->error, "preset %s", preset_names[cage->preset]);
}

bool config_has_usable_cage(const struct config *config, struct error *error)
{
    for (size_t i = config->n_cages; i--;) {
        uint32_t rate_hz;
        struct source_failure failure;
        if (config_check_cage(config, &config->cages[i], &rate_hz, &failure) ||
            failure.health != HEALTH_REFUSED || failure.may_pass)
            return true;
        error_write(error, "[cage %s]: %.700s", config->cages[i].name, failure.error.message);
    }
    return config_is_hub(config);
}
