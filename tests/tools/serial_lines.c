/* Preloaded by tests, this gives a pseudo-terminal the lines that it lacks. Each change arrives at
 * the far end as a letter: R or D when RTS or DTR is asserted, and r or d when it is cleared. */
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (request != TIOCMBIS && request != TIOCMBIC)
        return (int)syscall(SYS_ioctl, fd, request, argument);
    const char *letters = *(int *)argument == TIOCM_RTS ? "rR" : "dD";
    return write(fd, &letters[request == TIOCMBIS], 1) == 1 ? 0 : -1;
}
