/* The BBC micro:bit v1 (nRF51822, Cortex-M0). Its USB socket carries UART0. */
#include "../cortex-m/board.h"

#define CLOCK_HFCLKSTART REGISTER(0x40000000)
#define CLOCK_HFCLKSTARTED REGISTER(0x40000100)
#define POWER_RESETREAS REGISTER(0x40000400)

#define GPIO_OUTSET REGISTER(0x50000508)
#define GPIO_PIN_CNF(pin) REGISTER(0x50000700 + 4 * (pin))
enum { TX_PIN = 24, RX_PIN = 25, PIN_INPUT = 0, PIN_OUTPUT = 3 };

#define UART(offset) REGISTER(0x40002000 + (offset))
enum {
    UART_IRQ = 2, STARTRX = 0x000, STARTTX = 0x008, RXDRDY = 0x108, TXDRDY = 0x11C, ENABLE = 0x500,
    PSELTXD = 0x50C, PSELRXD = 0x514, RXD = 0x518, TXD = 0x51C, BAUDRATE = 0x524
};

#define TIMER(offset) REGISTER(0x40008000 + (offset))
enum {
    TIMER_IRQ = 8, START = 0x000, COMPARE0 = 0x140, SHORTS = 0x200, INTENSET = 0x304,
    BITMODE = 0x508, PRESCALER = 0x510, CC0 = 0x540
};

static void start_uart(void)
{
    GPIO_OUTSET = 1u << TX_PIN;
    GPIO_PIN_CNF(TX_PIN) = PIN_OUTPUT;
    GPIO_PIN_CNF(RX_PIN) = PIN_INPUT;
    UART(PSELTXD) = TX_PIN;
    UART(PSELRXD) = RX_PIN;
    UART(BAUDRATE) = 0x01D7E000; /* 115,200 */
    UART(ENABLE) = 4;
    UART(STARTRX) = 1;
    UART(STARTTX) = 1;
    UART(TXD) = 0;            /* Only a byte that has gone raises TXDRDY. The host skips a NUL. */
    UART(INTENSET) = 1u << 2; /* RXDRDY */
    NVIC_ENABLE(UART_IRQ);
}

static void start_timer(void)
{
    TIMER(BITMODE) = 3;   /* 32 bits */
    TIMER(PRESCALER) = 4; /* 16 MHz / 2^4 */
    TIMER(CC0) = TICK_MS * 1000;
    TIMER(SHORTS) = 1;          /* COMPARE0 clears the count */
    TIMER(INTENSET) = 1u << 16; /* COMPARE0 */
    TIMER(START) = 1;
    NVIC_ENABLE(TIMER_IRQ);
}

hil_cause_t board_start(void)
{
    uint32_t reasons = POWER_RESETREAS;
    POWER_RESETREAS = reasons; /* clears them */
    /* The RC oscillator may be off by more than a UART tolerates. */
    CLOCK_HFCLKSTART = 1;
    while (!CLOCK_HFCLKSTARTED) {}
    start_uart();
    start_timer();
    if (POWER_RESETREAS) return HIL_CAUSE_UNKNOWN; /* QEMU has no such register, and always reads 1 */
    switch (reasons) {
    case 0: return HIL_CAUSE_POWER_ON;
    case 1: return HIL_CAUSE_PIN;
    case 2: return HIL_CAUSE_WATCHDOG;
    case 4: return HIL_CAUSE_SOFTWARE;
    default: return HIL_CAUSE_UNKNOWN;
    }
}

bool board_send(uint8_t byte)
{
    if (!UART(TXDRDY)) return false;
    UART(TXDRDY) = 0;
    UART(TXD) = byte;
    return true;
}

void board_interrupt(void)
{
    while (UART(RXDRDY)) {
        UART(RXDRDY) = 0; /* first, since reading RXD raises it again if more is waiting */
        on_byte((uint8_t)UART(RXD));
    }
    if (TIMER(COMPARE0)) {
        TIMER(COMPARE0) = 0;
        on_tick();
    }
}
