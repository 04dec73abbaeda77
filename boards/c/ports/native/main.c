/* No board at all: a process, with standard input and output for a wire. The controller may print,
 * and hil keeps that as its log. */
#define _POSIX_C_SOURCE 200809L
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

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

#ifdef _WIN32
#include <io.h>
#include <windows.h>

/* A pipe cannot be polled, so a thread reads it, and hands over one chunk at a time. */
static HANDLE filled, emptied;
static uint8_t chunk[256];
static int received;

static DWORD WINAPI read_input(void *unused)
{
    (void)unused;
    do received = _read(_fileno(stdin), chunk, sizeof chunk);
    while (SignalObjectAndWait(filled, emptied, INFINITE, FALSE) == WAIT_OBJECT_0);
    return 0;
}

static void open_streams(void)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    filled = CreateEventA(NULL, FALSE, FALSE, NULL);
    emptied = CreateEventA(NULL, FALSE, FALSE, NULL);
    CreateThread(NULL, 0, read_input, NULL, 0, NULL);
}

/* Gives the harness what comes within the time. False at the end of the input. */
static bool pass_on_input(int ms)
{
    if (WaitForSingleObject(filled, (DWORD)ms) != WAIT_OBJECT_0) return true;
    if (received <= 0) return false;
    hil_receive(chunk, (size_t)received);
    return SetEvent(emptied);
}

static uint32_t now_ms(void)
{
    LARGE_INTEGER now, per_second;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&per_second);
    return (uint32_t)(now.QuadPart * 1000 / per_second.QuadPart);
}

static hil_record_t *map_record(void)
{
    const wchar_t *path = _wgetenv(L"HIL_RECORDER");
    int file = path ? _wopen(path, O_RDWR) : -1;
    if (file < 0) return NULL;
    HANDLE mapping = CreateFileMappingA((HANDLE)_get_osfhandle(file), NULL, PAGE_READWRITE, 0, 0, NULL);
    return mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, sizeof(hil_record_t)) : NULL;
}

#else
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static void open_streams(void)
{
    signal(SIGPIPE, SIG_IGN);
}

/* Gives the harness what comes within the time. False at the end of the input. */
static bool pass_on_input(int ms)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    uint8_t chunk[256];
    if (poll(&input, 1, ms) <= 0) return true;
    ssize_t received = read(STDIN_FILENO, chunk, sizeof chunk);
    if (received > 0) hil_receive(chunk, (size_t)received);
    return received > 0;
}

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
#endif

int main(void)
{
    hil_firmware_t firmware = {.record = map_record()};
    open_streams();
    /* Or what was printed just before a crash would be lost. */
    setvbuf(stdout, NULL, _IONBF, 0);
    hil_start(&glue_binding, &firmware);
    for (;;) {
        const uint8_t *reply;
        bool busy = hil_poll(now_ms());
        size_t waiting = hil_outgoing(&reply);
        if (fwrite(reply, 1, waiting, stdout) != waiting) break;
        hil_sent(waiting);
        if (!pass_on_input(busy ? 0 : IDLE_MS)) break;
    }
    hil_hang_up();
    return 0;
}
#endif
