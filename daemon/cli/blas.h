/* Keeps OpenBLAS on the threads that call it. Only the program does this, and never the library. */
#pragma once
#include <stdbool.h>

/* Call this first in main. Until then, the process is held to one core. */
void blas_finish_loading(void);

bool blas_is_safe_on_threads(void);
