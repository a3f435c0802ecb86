#include "config/lights.h"

#include <time.h>

bool lights_parse(const char *text, const char *name, struct lights *lights, struct error *error)
{
    struct tm on = {0};
    struct tm off = {0};
    const char *rest = strptime(text, "%H:%M - ", &on);
    rest = rest ? strptime(rest, "%H:%M", &off) : NULL;
    *lights = (struct lights){60 * on.tm_hour + on.tm_min, 60 * off.tm_hour + off.tm_min};
    return (rest && !*rest && on.tm_min % 15 == 0 && off.tm_min % 15 == 0) ||
           error_set(error, "%s must be like 07:00-19:00, in whole quarters of an hour", name);
}
