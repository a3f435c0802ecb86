#include "daemon/cli/blas.h"

#include <cblas.h>
#include <sched.h>
#include <string.h>

static cpu_set_t given_cores;

/* As it is loaded, OpenBLAS starts a thread for each further core that the process may use, and
 * each spins for a tenth of a second. It has no call to end them, so it is shown only one core. */
__attribute__((no_sanitize("address", "thread"))) static void hold_to_one_core(void)
{
    cpu_set_t own = {0};
    CPU_SET(sched_getcpu(), &own);
    if (sched_getaffinity(0, sizeof given_cores, &given_cores) == 0)
        sched_setaffinity(0, sizeof own, &own);
}

/* The loader runs this section before the constructor of any library. */
__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(void) = hold_to_one_core;

void blas_finish_loading(void)
{
    sched_setaffinity(0, sizeof given_cores, &given_cores);
    /* The build that uses OpenMP counts the cores again at each call. */
    openblas_set_num_threads(1);
}

/* Some distributions give the serial build locks. */
bool blas_is_safe_on_threads(void)
{
    return openblas_get_parallel() != OPENBLAS_SEQUENTIAL ||
           strstr(openblas_get_config(), "USE_LOCKING");
}
