/* The superloop, between a UART's interrupt and the harness. */
#include "board.h"

/* How long the main loop may stay away, unless the host's deadline for a step is longer. */
#define WATCHDOG_MS 500
/* Beyond that deadline: a tick, and the harness's own work. The host allows 50 ms and more, so a
 * hang is reported as a watchdog reset. */
#define MARGIN_MS 20
/* The host may send three small frames while one step runs. A binding with large arguments queues
 * only one frame, and can do with less. It must be a power of two. */
#ifndef INBOX_SIZE
#define INBOX_SIZE 512
#endif

/* Each has one writer, since a Cortex-M0 has no atomic read-modify-write. */
static volatile uint32_t now_ms, fed_at_ms, deadline_ms, inbox_written, inbox_read;
static volatile uint8_t inbox[INBOX_SIZE];

/* Drops the byte if there is no room. The host then sends its frame again. */
void on_byte(uint8_t byte)
{
    if (inbox_written - inbox_read < INBOX_SIZE) {
        inbox[inbox_written % INBOX_SIZE] = byte;
        inbox_written++;
    }
}

void on_tick(void)
{
    now_ms += TICK_MS;
    uint32_t away_ms = now_ms - fed_at_ms;
    if (away_ms > WATCHDOG_MS && away_ms - MARGIN_MS > deadline_ms) {
        hil_record_watchdog(&record);
        reset_chip();
    }
}

static void feed_watchdog(void)
{
    fed_at_ms = now_ms;
}

/* Interrupts are masked meanwhile, so one that comes just after the check still ends the wait. */
static void sleep_if_idle(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
    if (inbox_read == inbox_written) __asm__ volatile("wfi");
    __asm__ volatile("cpsie i" ::: "memory");
}

#ifdef SELF_TEST
#include "suite.h"

static void print(const char *text)
{
    while (*text) text += board_send((uint8_t)*text);
}

static void print_number(uint32_t number)
{
    if (number > 9) print_number(number / 10);
    print((char[]){(char)('0' + number % 10), 0});
}

int main(void)
{
    hil_self_test_t report;
#ifdef HIL_SUITE_DEADLINE_MS
    deadline_ms = HIL_SUITE_DEADLINE_MS;
#endif
    board_start();
    bool passed = hil_self_test(&glue_binding, hil_suite, sizeof hil_suite, feed_watchdog, &report);
    print(passed ? "self-test passed up to test " : "self-test FAILED in test ");
    print_number(report.test);
    print("\r\n");
    for (;;) {
        feed_watchdog();
        sleep_if_idle();
    }
}

#else
/* A SHA-1 of the image, which the linker writes and sections.ld names. */
extern const uint8_t build_id[20];

int main(void)
{
    hil_firmware_t firmware = {build_id, sizeof build_id, &record, (uint8_t)board_start()};
    hil_start(&glue_binding, &firmware);
    for (;;) {
        const uint8_t *reply;
        feed_watchdog();
        deadline_ms = hil_deadline_ms();
        for (; inbox_read != inbox_written; inbox_read++) {
            uint8_t byte = inbox[inbox_read % INBOX_SIZE];
            hil_receive(&byte, 1);
        }
        bool busy = hil_poll(now_ms);
        while (hil_outgoing(&reply) && board_send(*reply)) hil_sent(1);
        if (!busy) sleep_if_idle();
    }
}
#endif
