/* What newlib needs of a board: a heap, an output, and a way to stop. */
#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "board.h"

/* From sections.ld. */
extern char heap_start[], heap_end[];

/* Each is weak, so that the controller may have its own. */
#define DEFAULT __attribute__((weak))

DEFAULT void *_sbrk(ptrdiff_t more)
{
    static char *used = heap_start;
    if (more > heap_end - used) {
        errno = ENOMEM;
        return (void *)-1;
    }
    used += more;
    return used - more;
}

/* hil keeps what is printed between frames as the controller's log. */
DEFAULT int _write(int file, const char *bytes, int size)
{
    (void)file;
    for (int sent = 0; sent < size;) sent += board_send((uint8_t)bytes[sent]);
    return size;
}

DEFAULT void __assert_func(const char *file, int line, const char *function, const char *condition)
{
    (void)function;
    hil_record_assertion(&record, file, (uint32_t)line, condition);
    reset_chip();
}

DEFAULT void _exit(int status)
{
    (void)status;
    hil_record_assertion(&record, "libc", 0, "the controller called exit or abort");
    reset_chip();
}

/* There is one file, a terminal with no input. */
DEFAULT int _fstat(int file, struct stat *status) { (void)file; status->st_mode = S_IFCHR; return 0; }
DEFAULT int _isatty(int file) { (void)file; return 1; }
DEFAULT int _read(int file, char *bytes, int size) { (void)file, (void)bytes, (void)size; return 0; }
DEFAULT int _lseek(int file, int offset, int from) { (void)file, (void)offset, (void)from; return -1; }
DEFAULT int _close(int file) { (void)file; return -1; }
DEFAULT int _getpid(void) { return 1; }
DEFAULT int _kill(int process, int signal) { (void)process, (void)signal; return -1; }
DEFAULT void _fini(void) {}
