#pragma once
#include "core/error.h"

/* Writes a new ZIP file with all that is in the folder and below it, but for hidden files. */
bool folder_zip(const char *folder, const char *zip_path, struct error *error);
