/* The tank as a product, for the BBC micro:bit v1: a service shell on its UART, and a front panel.
 * It knows nothing of hil. */
#include "tank.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define UART(offset) REGISTER(0x40002000 + (offset))
#define TIMER(offset) REGISTER(0x40008000 + (offset))
#define CLOCK_HFCLKSTART REGISTER(0x40000000)
#define NVIC_ENABLE REGISTER(0xE000E100)
#define NVIC_CLEAR REGISTER(0xE000E280)
enum { UART_IRQ = 1 << 2, TIMER_IRQ = 1 << 8, TX_PIN = 24, RX_PIN = 25 };
enum { STARTRX = 0x000, STARTTX = 0x008, RXDRDY = 0x108, TXDRDY = 0x11C, ENABLE = 0x500 };
enum { PSELTXD = 0x50C, PSELRXD = 0x514, RXD = 0x518, TXD = 0x51C, BAUDRATE = 0x524 };
enum { START = 0x000, COMPARE0 = 0x140, SHORTS = 0x200, INTENSET = 0x304, CC0 = 0x540 };

const char version[] = "tank 1.4";
static struct tank tank;

/* What the panel's keys ask for, and what its display shows. */
static volatile struct {
    enum { REQUEST_NONE, REQUEST_DRAIN, REQUEST_FILL, REQUEST_DRAW } request;
    int16_t litres;
    int32_t given;
    bool is_done : 1, is_low : 1;
} panel;

static void put(char character)
{
    UART(TXDRDY) = 0;
    UART(TXD) = (uint8_t)character;
    while (!UART(TXDRDY)) {}
}

static void print(const char *text)
{
    while (*text) put(*text++);
}

static void print_number(uint32_t number)
{
    if (number >= 10) print_number(number / 10);
    put((char)('0' + number % 10));
}

/* The argument of a line that starts with this word. One that is no small number counts as -1. */
static bool is_command(const char *line, const char *word, int32_t *argument)
{
    while (*word) {
        if (*line++ != *word++) return false;
    }
    if (*line && *line++ != ' ') return false;
    for (*argument = 0; *line && *argument >= 0; line++) {
        bool is_digit = *line >= '0' && *line <= '9';
        *argument = is_digit && *argument < 1000 ? 10 * *argument + (*line - '0') : -1;
    }
    return true;
}

static void obey(const char *line)
{
    int32_t litres, given;
    if (is_command(line, "version", &litres)) {
        print(version);
    } else if (is_command(line, "status", &litres)) {
        print("level=");
        print_number(tank.litres);
    } else if (is_command(line, "low", &litres)) {
        print(tank_is_low(&tank) ? "low: yes" : "low: no");
    } else if (is_command(line, "drain", &litres)) {
        tank.litres = 0;
    } else if (is_command(line, "fill", &litres) && tank_fill(&tank, litres)) {
        print("[00:00:00.000] <inf> pump: done");
    } else if (is_command(line, "draw", &litres) && tank_draw(&tank, litres, &given)) {
        print("gave ");
        print_number((uint32_t)given);
    } else {
        print("\033[31merror\033[m");
    }
}

static void serve_shell(void)
{
    static char line[32];
    static unsigned length;
    while (UART(RXDRDY)) {
        UART(RXDRDY) = 0;
        char character = (char)UART(RXD);
        if (character == '\r' || character == '\n') {
            line[length] = 0;
            length = 0;
            print("\r\n");
            obey(line);
            print("\r\n\033[32mtank> \033[m");
        } else if (length + 1 < sizeof line) {
            put(line[length++] = character);
        }
    }
}

static void serve_panel(void)
{
    int32_t given = 0;
    switch (panel.request) {
    case REQUEST_NONE: return;
    case REQUEST_DRAIN: tank.litres = 0; break;
    case REQUEST_FILL: panel.is_done = tank_fill(&tank, panel.litres); break;
    case REQUEST_DRAW: panel.is_done = tank_draw(&tank, panel.litres, &given); break;
    }
    panel.given = given;
    panel.is_low = tank_is_low(&tank);
    panel.request = REQUEST_NONE;
}

extern uint32_t stack_top[], bss_start[], bss_end[];

void on_reset(void)
{
    for (volatile uint32_t *word = bss_start; word < bss_end;) *word++ = 0;
    CLOCK_HFCLKSTART = 1;
    UART(PSELTXD) = TX_PIN;
    UART(PSELRXD) = RX_PIN;
    UART(BAUDRATE) = 0x01D7E000; /* 115,200 */
    UART(ENABLE) = 4;
    UART(STARTRX) = UART(STARTTX) = 1;
    UART(INTENSET) = 1 << 2; /* RXDRDY */
    TIMER(CC0) = 2000;       /* microseconds */
    TIMER(SHORTS) = 1;
    TIMER(INTENSET) = 1 << 16; /* COMPARE0 */
    TIMER(START) = 1;
    /* An interrupt that is masked still ends a `wfi`, so none needs a handler. */
    __asm__ volatile("cpsid i");
    NVIC_ENABLE = UART_IRQ | TIMER_IRQ;
    print("tank controller starting\r\n\033[32mtank> \033[m");
    for (;;) {
        TIMER(COMPARE0) = 0;
        NVIC_CLEAR = UART_IRQ | TIMER_IRQ;
        serve_shell();
        serve_panel();
        __asm__ volatile("wfi" ::: "memory");
    }
}

__attribute__((used, section(".vectors"))) static const struct {
    uint32_t *stack;
    void (*reset)(void);
} vectors = {stack_top, on_reset};
