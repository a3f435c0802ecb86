#include "daemon/system/cores.h"

#include "core/memory.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

/* A scheduler need not confine a job to its cores. These are set by Slurm, Grid Engine, PBS and
 * LSF. Snakemake sets the last, which `nproc` obeys too. */
static const char *const variables[] = {"SLURM_CPUS_PER_TASK", "NSLOTS", "NCPUS",
                                        "LSB_DJOB_NUMPROC", "OMP_NUM_THREADS"};

/* The file has a quota and its period, or "max". libuv reads it only from version 1.49 on. */
static double container_cores(void)
{
    char text[64] = "";
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    bool has_text = file && fgets(text, sizeof text, file);
    if (file)
        fclose(file);
    char *period;
    double quota = strtod(text, &period);
    return has_text && quota > 0 ? ceil(quota / strtod(period, NULL)) : INFINITY;
}

size_t cores_given(void)
{
    double n_cores = fmin(uv_available_parallelism(), container_cores());
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *text = getenv(variables[i]);
        double limit = text ? strtod(text, NULL) : 0;
        n_cores = limit >= 1 ? fmin(n_cores, limit) : n_cores;
    }
    return (size_t)fmax(1, n_cores);
}
