#include "daemon/app/config_files.h"

#include "config/parse.h"
#include "core/memory.h"
#include "daemon/notify/post.h"
#include "daemon/system/files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char system_config[] = "/etc/squeakd/squeakd.ini";
static const char system_state[] = "/var/lib/squeakd";
static const char system_socket[] = "/run/squeakd/squeakd.sock";

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

/* The folder of an XDG variable, or of its default in the home folder. The caller frees it. */
static char *xdg_path(const char *name, const char *in_home, const char *rest)
{
    if (variable(name))
        return memory_format("%s/%s", variable(name), rest);
    return memory_format("%s/%s/%s", variable("HOME") ? variable("HOME") : ".", in_home, rest);
}

/* Takes over the path. */
static bool put_path(char field[TEXT_BYTES], char *path, struct error *error)
{
    bool fits = snprintf(field, TEXT_BYTES, "%s", path) < TEXT_BYTES ||
                error_set(error, "the path %.100s... is too long", path);
    free(path);
    return fits;
}

static bool expand_home(char field[TEXT_BYTES], struct error *error)
{
    return strncmp(field, "~/", 2) != 0 || !variable("HOME") ||
           put_path(field, memory_format("%s%s", variable("HOME"), field + 1), error);
}

static char *default_state_dir(void)
{
    return variable("STATE_DIRECTORY") ? memory_text(variable("STATE_DIRECTORY"))
                                       : xdg_path("XDG_STATE_HOME", ".local/state", "squeakd");
}

static char *default_socket(const struct config *config, enum config_search search)
{
    char *path = variable("RUNTIME_DIRECTORY")
                     ? memory_format("%s/squeakd.sock", variable("RUNTIME_DIRECTORY"))
                 : variable("XDG_RUNTIME_DIR")
                     ? memory_format("%s/squeakd/squeakd.sock", variable("XDG_RUNTIME_DIR"))
                     : memory_format("%s/squeakd.sock", config->state_dir);
    if (search != CONFIG_FOR_CLIENT || file_exists(path) || !file_exists("/run/squeakd"))
        return path;
    free(path);
    return memory_text(system_socket);
}

static bool complete_paths(struct config *config, enum config_search search, struct error *error)
{
    if (!config->host[0])
        gethostname(config->host, sizeof config->host - 1);
    config->host[strcspn(config->host, ".")] = '\0';
    bool fits =
        expand_home(config->state_dir, error) && expand_home(config->socket, error) &&
        expand_home(config->mqtt.ca_file, error) &&
        expand_home(config->mqtt.password_file, error) &&
        expand_home(config->notify.url_file, error) &&
        (config->state_dir[0] || put_path(config->state_dir, default_state_dir(), error)) &&
        (config->socket[0] || put_path(config->socket, default_socket(config, search), error));
    for (size_t i = 0; fits && i < config->n_cages; i++)
        fits = expand_home(config->cages[i].source.name, error) &&
               expand_home(config->cages[i].import, error) &&
               expand_home(config->cages[i].model, error);
    for (size_t i = 0; fits && i < config->n_outputs; i++)
        fits = expand_home(config->outputs[i].sound, error) &&
               expand_home(config->outputs[i].port, error);
    return fits;
}

static bool read_file(struct config *config, const char *path, struct error *error)
{
    size_t bytes;
    char *text = file_read(path, MAX_CONFIG_BYTES, &bytes, error);
    bool valid = text && config_parse(config, path, text, bytes, error);
    free(text);
    return valid;
}

struct config *config_load(const struct config_sources *sources, enum config_search search,
                           struct error *error)
{
    char *own_config = xdg_path("XDG_CONFIG_HOME", ".config", "squeakd/squeakd.ini");
    const char *path = sources->path;
    if (!path && search != CONFIG_IF_GIVEN)
        path = file_exists(own_config)      ? own_config
               : file_exists(system_config) ? system_config
                                            : NULL;

    struct config *config = config_create();
    bool valid = true;
    for (size_t i = 0; valid && i < sources->n_inherited; i++)
        valid = config_assign(config, sources->inherited[i], error);
    valid = valid && (!path || read_file(config, path, error));
    for (size_t i = 0; valid && i < sources->n_assignments; i++)
        valid = config_assign(config, sources->assignments[i], error);
    /* The service's configuration leaves this to systemd. */
    if (search == CONFIG_FOR_CLIENT && path && strcmp(path, system_config) == 0 &&
        !config->state_dir[0] && file_exists(system_state))
        memcpy(config->state_dir, system_state, sizeof system_state);
    valid = valid && complete_paths(config, search, error) && config_finish(config, path, error);
    /* Only the daemon needs the URL, which the users of other commands may not be able to read. */
    valid = valid && (search != CONFIG_OR_DEFAULT || notify_check(&config->notify, error));
    free(own_config);
    if (valid)
        return config;
    config_destroy(config);
    return NULL;
}
