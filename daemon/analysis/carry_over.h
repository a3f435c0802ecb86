/* Brings what users have decided in an earlier result into a new one of the same files. */
#pragma once
#include "daemon/engine/engine.h"

/* `live` labels the new result, and may be NULL. */
bool carry_over(const char *earlier_folder, struct engine *engine, struct error *error);
