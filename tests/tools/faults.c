/* Preloaded into the daemon by tests: a slow or full disk, a system clock that is set, a kill,
 * and locks as NFS has them.
 * $SQUEAKD_FAULTS names a file that holds struct faults, which a test rewrites at any time. */
#undef _FILE_OFFSET_BITS /* which would rename the functions that are replaced here */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct faults {
    volatile int sync_delay_ms, disk_is_full, clock_offset_s;
    volatile int kill_at_write; /* counted from 1; 0 for never */
    volatile int locks_as_nfs;
};

static const struct faults *faults = &(const struct faults){0};
static int (*real_clock_gettime)(clockid_t, struct timespec *);

__attribute__((constructor)) static void map_faults(void)
{
    *(void **)&real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
    const char *path = getenv("SQUEAKD_FAULTS");
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0)
        faults = mmap(NULL, sizeof *faults, PROT_READ, MAP_SHARED, fd, 0);
}

int fdatasync(int fd)
{
    for (int waited_ms = 0; waited_ms < faults->sync_delay_ms; waited_ms += 10)
        usleep(10000);
    return (int)syscall(SYS_fdatasync, fd);
}

int fsync(int fd)
{
    return fdatasync(fd);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    static atomic_int n_writes;
    if (++n_writes == faults->kill_at_write)
        raise(SIGKILL);
    if (!faults->disk_is_full)
        return syscall(SYS_pwrite64, fd, buf, n, offset);
    errno = ENOSPC;
    return -1;
}

/* See "NFS details" in flock(2). */
int flock(int fd, int operation)
{
    if (!faults->locks_as_nfs || !(operation & LOCK_EX) ||
        (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return (int)syscall(SYS_flock, fd, operation);
    errno = EBADF;
    return -1;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = real_clock_gettime ? real_clock_gettime(clock_id, tp)
                                    : (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (clock_id == CLOCK_REALTIME)
        tp->tv_sec += faults->clock_offset_s;
    return result;
}
