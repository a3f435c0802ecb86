/* The files of the dashboard and the report, built into the program. */
#pragma once
#include "daemon/system/embedded.h"

extern const struct embedded_file page_files[];
