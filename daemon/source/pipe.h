/* Raw samples from a named pipe or standard input, at the writer's pace. */
#pragma once
#include "daemon/source/source.h"

bool pipe_check(const char *path, struct source_failure *failure);
struct source *pipe_open(const struct source_request *request, struct source_failure *failure);
