/* The ST Nucleo-F401RE (STM32F401RE, Cortex-M4F), on the 16 MHz clock that it starts with. The
 * on-board ST-LINK carries USART2, on PA2 and PA3. */
#include "../cortex-m/board.h"

#define CLOCK_HZ 16000000

#define RCC(offset) REGISTER(0x40023800 + (offset))
enum { AHB1ENR = 0x30, APB1ENR = 0x40, CSR = 0x74 };

#define GPIOA(offset) REGISTER(0x40020000 + (offset))
enum { MODER = 0x00, AFRL = 0x20 };

#define USART(offset) REGISTER(0x40004400 + (offset))
enum { USART_IRQ = 38, SR = 0x00, DR = 0x04, BRR = 0x08, CR1 = 0x0C };
enum { RE = 1 << 2, TE = 1 << 3, ORE = 1 << 3, RXNE = 1 << 5, TXE = 1 << 7, UE = 1 << 13 };

#define DBGMCU_CR REGISTER(0xE0042004)
#define DBG_SLEEP (1u << 0)

#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_CURRENT REGISTER(0xE000E018)
#define COUNTFLAG (1u << 16)

/* Every reset also pulses the pin, and power-on also counts as a brown-out, so the order matters. */
static hil_cause_t take_reset_cause(void)
{
    uint32_t flags = RCC(CSR);
    RCC(CSR) |= 1u << 24; /* clears them */
    if (flags & 1u << 29) return HIL_CAUSE_WATCHDOG;
    if (flags & 1u << 28) return HIL_CAUSE_SOFTWARE;
    if (flags & 1u << 27) return HIL_CAUSE_POWER_ON;
    if (flags & 1u << 25) return HIL_CAUSE_BROWN_OUT;
    return flags & 1u << 26 ? HIL_CAUSE_PIN : HIL_CAUSE_UNKNOWN;
}

hil_cause_t board_start(void)
{
    RCC(AHB1ENR) |= 1u << 0;  /* GPIOA */
    RCC(APB1ENR) |= 1u << 17; /* USART2 */
    (void)RCC(APB1ENR);       /* waits until they have their clocks */
    GPIOA(AFRL) |= 0x77u << 8;
    GPIOA(MODER) |= 0xAu << 4; /* alternate function 7 */
    USART(BRR) = (CLOCK_HZ + 115200 / 2) / 115200;
    USART(CR1) = UE | TE | RE | RXNE; /* here RXNE's bit enables its interrupt */
    NVIC_ENABLE(USART_IRQ);

    SYSTICK_RELOAD = CLOCK_HZ / 1000 * TICK_MS - 1;
    SYSTICK_CURRENT = 0;
    SYSTICK_CONTROL = 7; /* on, with its interrupt, from the processor's clock */
    return take_reset_cause();
}

bool board_send(uint8_t byte)
{
    if (!(USART(SR) & TXE)) return false;
    USART(DR) = byte;
    return true;
}

void board_interrupt(void)
{
    /* Keeps the bus clocked during `wfi`, or a probe could not see the RAM. At each tick, since
     * probe-rs puts back what it found there when it detaches. */
    DBGMCU_CR |= DBG_SLEEP;
    /* Reading the status and then the data also clears an overrun. */
    if (USART(SR) & (RXNE | ORE)) on_byte((uint8_t)USART(DR));
    if (SYSTICK_CONTROL & COUNTFLAG) on_tick();
}
