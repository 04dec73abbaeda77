"""The tank on pymodbus. Arguments: `tcp` or a serial port, and the name of a fault to have."""

import asyncio
import sys

from pymodbus.datastore import ModbusSequentialDataBlock, ModbusServerContext, ModbusSlaveContext
from pymodbus.device import ModbusDeviceIdentification
from pymodbus.framer import Framer
from pymodbus.server import ModbusSerialServer, ModbusTcpServer

PORT, FAULT = sys.argv[1:3]
DISCRETE, INPUT = 2, 4


class Tank(ModbusSlaveContext):
    level = 0

    def setValues(self, fc_as_hex: int, address: int, values: list[int]) -> None:
        """An exception here becomes one of Modbus."""
        litres, given = values[0], 0
        if fc_as_hex in (5, 15):
            self.level = 0
        elif not 1 <= litres <= 20:
            raise ValueError("no dose")
        elif address == 10:
            if self.level + litres > (101 if FAULT == "overfills" else 100):
                raise ValueError("too full")
            self.level += litres
        else:
            given = litres if FAULT == "boasts" else min(litres, self.level)
            self.level = max(0, self.level - litres)
        super().setValues(fc_as_hex, address, values)
        super().setValues(INPUT, 0, [self.level, given])
        super().setValues(DISCRETE, 0, [self.level < (11 if FAULT == "warns-early" else 10)])


async def main() -> None:
    blocks = {name: ModbusSequentialDataBlock(0, [0] * 32) for name in ("di", "co", "hr", "ir")}
    tank = Tank(zero_mode=True, **blocks)
    blocks["ir"].setValues(8, [int.from_bytes(two, "big") for two in (b"TA", b"NK", b"-2")])
    context = ModbusServerContext({1: tank}, single=False)
    identity = ModbusDeviceIdentification(info_name={"ProductCode": "PY-TANK"})
    if PORT == "tcp":
        server = ModbusTcpServer(context, identity=identity, address=("127.0.0.1", 0))
    else:
        server = ModbusSerialServer(context, Framer.RTU, identity=identity, port=PORT)
    await server.listen()
    print(server.transport.sockets[0].getsockname()[1] if PORT == "tcp" else 0, flush=True)
    await server.serving


asyncio.run(main())
