/* The tank on libmodbus. Arguments: `tcp` or a serial port, and the name of a fault to have.
 *
 * It also shows the level in other forms, from input register 20 on, and takes a dose as a float
 * at holding register 12, and as a bit field at 14 whose neighbours must stay as they are. */
#include <arpa/inet.h>
#include <errno.h>
#include <modbus.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { FILL = 10, DRAW = 11, FILL_FLOAT = 12, DRAW_FIELD = 14, NEIGHBOURS = 0xA00B };

static const char *fault;
static int level, given;

static bool has(const char *name)
{
    return strcmp(fault, name) == 0;
}

static bool dose(bool fills, int litres)
{
    if (litres < 1 || litres > 20) return false;
    if (fills && level + litres > (has("overfills") ? 101 : 100)) return false;
    int there = litres < level ? litres : level;
    given = has("boasts") ? litres : there;
    level += fills ? litres : -there;
    return true;
}

static bool take(const uint8_t *pdu)
{
    int address = MODBUS_GET_INT16_FROM_INT8(pdu, 1);
    bool is_multiple = pdu[0] == MODBUS_FC_WRITE_MULTIPLE_REGISTERS;
    const uint8_t *data = pdu + (is_multiple ? 6 : 3);
    uint16_t word = (uint16_t)(data[0] << 8 | data[1]);
    if (pdu[0] == MODBUS_FC_WRITE_SINGLE_COIL || pdu[0] == MODBUS_FC_WRITE_MULTIPLE_COILS) level = 0;
    if (pdu[0] != MODBUS_FC_WRITE_SINGLE_REGISTER && !is_multiple) return true;
    if (address == DRAW_FIELD) return (word & 0xF00F) == NEIGHBOURS && dose(false, word >> 4 & 0xFF);
    if (address != FILL_FLOAT) return dose(address == FILL, (int16_t)word);
    uint32_t bits = (uint32_t)(data[2] << 8 | data[3]) << 16 | word;
    float cubic_metres;
    memcpy(&cubic_metres, &bits, sizeof bits);
    return cubic_metres > 0 && cubic_metres < 1 && dose(true, (int)(cubic_metres * 1000 + 0.5f));
}

static void show(modbus_mapping_t *map)
{
    uint16_t *inputs = map->tab_input_registers;
    bool is_low = level < (has("warns-early") ? 11 : 10);
    inputs[0] = (uint16_t)level;
    inputs[1] = (uint16_t)given;
    map->tab_input_bits[0] = is_low;
    map->tab_registers[DRAW_FIELD] = NEIGHBOURS;
    MODBUS_SET_INT32_TO_INT16(inputs, 20, (level - 50) * 1000);
    float tenths = 10.0f * (float)given;
    uint32_t bits;
    memcpy(&bits, &tenths, sizeof bits);
    inputs[22] = (uint16_t)bits;
    inputs[23] = (uint16_t)(bits >> 16);
    inputs[24] = is_low ? 0x0200 : 0xFDFF;
}

int main(int count, char **arguments)
{
    if (count != 3) return 2;
    fault = arguments[2];
    bool is_tcp = strcmp(arguments[1], "tcp") == 0;
    modbus_t *bus = is_tcp ? modbus_new_tcp("127.0.0.1", 0) : modbus_new_rtu(arguments[1], 19200, 'N', 8, 1);
    modbus_mapping_t *map = modbus_mapping_new(32, 32, 32, 32);
    map->tab_input_registers[8] = 'T' << 8 | 'A';
    map->tab_input_registers[9] = 'N' << 8 | 'K';
    modbus_set_slave(bus, 1);
    int listener = is_tcp ? modbus_tcp_listen(bus, 1) : modbus_connect(bus);
    if (listener < 0) return 1;
    struct sockaddr_in address = {0};
    socklen_t size = sizeof address;
    if (is_tcp) getsockname(listener, (struct sockaddr *)&address, &size);
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    while (!is_tcp || modbus_tcp_accept(bus, &listener) >= 0) {
        uint8_t request[MODBUS_TCP_MAX_ADU_LENGTH];
        for (int length; (length = modbus_receive(bus, request)) >= 0;) {
            show(map);
            if (length == 0) continue;
            if (take(request + modbus_get_header_length(bus))) modbus_reply(bus, request, length, map);
            else modbus_reply_exception(bus, request, MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE);
        }
        if (is_tcp) modbus_close(bus);
        else if (errno == EIO || errno == ECONNRESET) return 1;
    }
    return 1;
}
