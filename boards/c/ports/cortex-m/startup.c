/* The vector table, start-up and crashes. */
#include "board.h"

#define CPACR REGISTER(0xE000ED88)
#define AIRCR REGISTER(0xE000ED0C)
#define AIRCR_SYSRESETREQ 0x05FA0004

extern uint32_t stack_top[], data_load[], data_start[], data_end[], bss_start[], bss_end[];
extern void (*const constructors_start[])(void), (*const constructors_end[])(void);
int main(void);

__attribute__((section(".noinit"))) hil_record_t record;

void reset_chip(void)
{
    __asm__ volatile("dsb" ::: "memory");
    AIRCR = AIRCR_SYSRESETREQ;
    for (;;) {}
}

void on_reset(void)
{
#ifdef __ARM_FP
    CPACR |= 0xFu << 20;
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
    for (uint32_t *from = data_load, *to = data_start; to < data_end;) *to++ = *from++;
    for (uint32_t *to = bss_start; to < bss_end;) *to++ = 0;
    for (void (*const *next)(void) = constructors_start; next < constructors_end; next++) (*next)();
    main();
    reset_chip();
}

/* The processor has pushed r0 to r3, r12, lr, and then the faulting address. */
__attribute__((used)) void record_fault(const uint32_t *pushed)
{
    hil_record_fault(&record, pushed[6]);
    reset_chip();
}

__attribute__((naked)) static void on_fault(void)
{
    __asm__("mrs r0, msp\n bl record_fault");
}

#define TIMES_4(handler) handler, handler, handler, handler
#define TIMES_16(handler) TIMES_4(handler), TIMES_4(handler), TIMES_4(handler), TIMES_4(handler)

__attribute__((used, section(".vectors"))) static const struct {
    uint32_t *stack;
    void (*reset)(void), (*faults[13])(void), (*systick)(void), (*interrupts[48])(void);
} vectors = {
    stack_top, on_reset,
    {on_fault, TIMES_4(on_fault), TIMES_4(on_fault), TIMES_4(on_fault)},
    board_interrupt,
    {TIMES_16(board_interrupt), TIMES_16(board_interrupt), TIMES_16(board_interrupt)},
};
