#include "config/settings.h"
#include "daemon/cli/command.h"

#include <stdio.h>

static enum exit_status settings(const struct invocation *invocation)
{
    (void)invocation;
    for (const struct section *section = sections; section->name; section++) {
        printf("%s### [%s%s]\n\n| Key | Default | Allowed | Meaning |\n| --- | --- | --- | --- |\n",
               section == sections ? "" : "\n", section->name, section->is_named ? " NAME" : "");
        for (const struct setting *setting = section->settings; setting->key; setting++) {
            char allowed[200];
            setting_allowed(setting, allowed, sizeof allowed);
            printf("| `%s` | %s | %s | %s |\n", setting->key,
                   setting->initial ? setting->initial : "",
                   setting->type == SETTING_NAME                                      ? "a name"
                   : setting->type == SETTING_TEXT || setting->type == SETTING_SOURCE ? "text"
                                                                                      : allowed,
                   setting->help);
        }
    }
    return EXIT_OK;
}

const struct command settings_command = {
    .name = "settings", .arguments = "", .summary = "List every setting", .run = settings};
