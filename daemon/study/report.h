#pragma once
#include "daemon/study/study.h"

/* Writes report.html, and a CSV file for each of its figures. `against` is the path of an exported
 * dictionary, or NULL. */
bool report_write(struct study *study, const char *against, struct error *error);
