"""A test of the tank as one writes it without hil. It takes a TCP port and a number of steps,
and prints how many seconds they took."""

import random
import sys
import time

from pymodbus.client import ModbusTcpClient

port, steps = map(int, sys.argv[1:3])
client = ModbusTcpClient("127.0.0.1", port)
assert client.connect()
random.seed(1)
level, started = 0, time.perf_counter()
assert not client.write_coil(0, True, slave=1).isError()
for _ in range(steps):
    litres, operation = random.randint(1, 20), random.choice(["fill", "draw", "is_low"])
    if operation == "fill" and level + litres <= 100:
        assert not client.write_register(10, litres, slave=1).isError()
        level += litres
        assert client.read_input_registers(0, 1, slave=1).registers == [level]
    elif operation == "is_low":
        assert client.read_discrete_inputs(0, 1, slave=1).bits[0] == (level < 10)
        assert client.read_input_registers(0, 1, slave=1).registers == [level]
    else:
        assert not client.write_register(11, litres, slave=1).isError()
        given, level = min(litres, level), max(0, level - litres)
        assert client.read_input_registers(0, 2, slave=1).registers == [level, given]
print(time.perf_counter() - started)
