/* No board at all: a process, with standard input and output for a wire. The controller may print,
 * and hil keeps that as its log. */
#define _POSIX_C_SOURCE 200809L
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "hil.h"

#ifdef SELF_TEST
#include "suite.h"

int main(void)
{
    hil_self_test_t report;
    bool passed = hil_self_test(&glue_binding, hil_suite, sizeof hil_suite, NULL, &report);
    printf("self-test %s test %lu\n", passed ? "passed up to" : "FAILED in", (unsigned long)report.test);
    return !passed;
}

#else
#define IDLE_MS 1 /* the finest tick of a control loop that runs by real time */

static uint32_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000u + (uint32_t)(now.tv_nsec / 1000000);
}

/* hil names a file that outlives the process, so that the next one can say in which step it ended. */
static hil_record_t *map_record(void)
{
    const char *path = getenv("HIL_RECORDER");
    int file = path ? open(path, O_RDWR) : -1;
    if (file < 0) return NULL;
    void *record = mmap(NULL, sizeof(hil_record_t), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return record == MAP_FAILED ? NULL : record;
}

int main(void)
{
    hil_firmware_t firmware = {.record = map_record()};
    signal(SIGPIPE, SIG_IGN);
    /* Or what was printed just before a crash would be lost. */
    setvbuf(stdout, NULL, _IONBF, 0);
    hil_start(&glue_binding, &firmware);
    for (;;) {
        struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
        uint8_t chunk[256];
        const uint8_t *reply;
        bool busy = hil_poll(now_ms());
        size_t waiting = hil_outgoing(&reply);
        if (fwrite(reply, 1, waiting, stdout) != waiting) break;
        hil_sent(waiting);
        if (poll(&input, 1, busy ? 0 : IDLE_MS) > 0) {
            ssize_t received = read(STDIN_FILENO, chunk, sizeof chunk);
            if (received <= 0) break;
            hil_receive(chunk, (size_t)received);
        }
    }
    hil_hang_up();
    return 0;
}
#endif
