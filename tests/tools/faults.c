/* Preloaded into the daemon by tests: a slow or full disk, a system clock that is set, time that
 * is skipped, a kill, and locks as NFS has them.
 * $SQUEAKD_FAULTS names a file that holds struct faults, which a test rewrites at any time. */
#undef _FILE_OFFSET_BITS /* which would rename the functions that are replaced here */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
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
    volatile int skipped_ms; /* Both clocks are so far ahead. If it is 0, it stays so. */
};

static const int64_t ns_per_ms = 1000000, ns_per_s = 1000000000;
static const int64_t look_ms = 20; /* A wait looks this often whether time has been skipped. */

static const struct faults *faults = &(const struct faults){0};
static int (*real_clock_gettime)(clockid_t, struct timespec *);
static int (*real_sem_clockwait)(sem_t *, clockid_t, const struct timespec *);

__attribute__((constructor)) static void map_faults(void)
{
    *(void **)&real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
    *(void **)&real_sem_clockwait = dlsym(RTLD_NEXT, "sem_clockwait");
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

static int64_t ns_of(const struct timespec *time)
{
    return time->tv_sec * ns_per_s + time->tv_nsec;
}

static struct timespec timespec_of_ns(int64_t ns)
{
    return (struct timespec){ns / ns_per_s, ns % ns_per_s};
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = real_clock_gettime ? real_clock_gettime(clock_id, tp)
                                    : (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (clock_id == CLOCK_REALTIME)
        tp->tv_sec += faults->clock_offset_s;
    if (clock_id == CLOCK_REALTIME || clock_id == CLOCK_MONOTONIC)
        *tp = timespec_of_ns(ns_of(tp) + faults->skipped_ms * ns_per_ms);
    return result;
}

/* This is the daemon's only wait until a time of the clock. */
int sem_clockwait(sem_t *sem, clockid_t clock, const struct timespec *abstime)
{
    if (!faults->skipped_ms)
        return real_sem_clockwait(sem, clock, abstime);
    for (;;) {
        struct timespec now;
        real_clock_gettime(clock, &now);
        int64_t end_ns = ns_of(abstime) - faults->skipped_ms * ns_per_ms;
        int64_t look_ns = ns_of(&now) + look_ms * ns_per_ms;
        struct timespec until = timespec_of_ns(end_ns < look_ns ? end_ns : look_ns);
        int result = real_sem_clockwait(sem, clock, &until);
        if (result == 0 || errno != ETIMEDOUT || end_ns < look_ns)
            return result;
    }
}
