#include "daemon/output/sandbox.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* These are the marks that udev leaves in the names of its links. */
static bool is_plain(const char *path)
{
    while (isalnum((unsigned char)*path) || (*path && strchr("/#+-.:=@_", *path)))
        path++;
    return !*path;
}

/* The rule is in systemd.unit(5), under "String escaping for inclusion in unit names". */
static void write_device_unit(FILE *file, const char *key, const char *path)
{
    fprintf(file, "%s=", key);
    for (const char *at = path + 1; *at; at++)
        if (isalnum((unsigned char)*at) || strchr(":_./", *at))
            fputc(*at == '/' ? '-' : *at, file);
        else
            fprintf(file, "\\x%02x", (unsigned)*at);
    fputs(".device\n", file);
}

static void write_port(FILE *file, const struct output_config *output)
{
    fprintf(file, "\n# [output %s]\n[Unit]\n", output->name.text);
    fputs("# The port is allowed only if it is there when the service starts.\n", file);
    write_device_unit(file, "Wants", output->port);
    write_device_unit(file, "After", output->port);
    fprintf(file, "[Service]\nDeviceAllow=%s rw\n", output->port);
}

bool sandbox_write(FILE *file, const struct config *config, const char *program,
                   struct error *error)
{
    bool has_port = false, has_off_byte = false, needs_priority = false;
    for (size_t i = 0; i < config->n_outputs; i++) {
        const struct output_config *output = &config->outputs[i];
        if (output->port[0] && (strncmp(output->port, "/dev/", 5) != 0 || !is_plain(output->port)))
            return error_set(error,
                             "[output %s]: for the service, port must be in /dev, and have no "
                             "spaces or unusual characters",
                             output->name.text);
        has_port |= output->port[0] != '\0';
        has_off_byte |= !isnan(output->off_byte);
        needs_priority |= output->kind != OUTPUT_BYTE;
    }
    if (has_off_byte && !is_plain(program))
        return error_set(error, "the path %.500s has spaces or unusual characters", program);
    fputs("# Install this, and do so again after changing an output's port or kind:\n"
          "#   sudo mkdir -p /etc/systemd/system/squeakd.service.d\n"
          "#   squeakd check --sandbox --config /etc/squeakd/squeakd.ini |\n"
          "#       sudo tee /etc/systemd/system/squeakd.service.d/outputs.conf\n"
          "#   sudo systemctl daemon-reload && sudo systemctl restart squeakd\n"
          "[Service]\n",
          file);
    if (needs_priority)
        fputs("# The threads that feed sounds and set lines get the lowest real-time priority.\n"
              "RestrictRealtime=no\nLimitRTPRIO=1\n",
              file);
    if (has_port)
        fputs("SupplementaryGroups=dialout\n", file);
    if (has_off_byte)
        fprintf(file,
                "# A daemon that is killed cannot send its off bytes.\n"
                "ExecStopPost=-%s check --off --config /etc/squeakd/squeakd.ini\n",
                program);
    for (size_t i = 0; i < config->n_outputs; i++)
        if (config->outputs[i].port[0])
            write_port(file, &config->outputs[i]);
    return true;
}
