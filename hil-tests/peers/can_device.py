"""Devices on a CAN bus, made of python-can, cantools and can-isotp.

    can_device.py DEVICE FAULT DBC [SEED]

It prints the pseudo-terminal on which it is an SLCAN adapter with that device behind it, and
serves until its input ends. It records the bus in bus.log and bus.asc. With a seed, the cable
to the adapter is a bad one.
"""

import contextlib
import logging
import os
import random
import select
import sys
import threading
import time
import tty
from collections.abc import Callable
from typing import Any

import can
import cantools
import isotp
from crccheck.crc import Crc8SaeJ1850

CYCLE = 0.02
Send = Callable[[can.Message], None]


class Tank:
    """models/tank.mch. A call returns None if it is refused."""

    def __init__(self, fault: str) -> None:
        self.fault = fault
        self.level = 0

    def fill(self, litres: int) -> int | None:
        most = 21 if self.fault == "lax" else 20
        if not 1 <= litres <= most or self.level + litres > 100:
            return None
        self.level += litres - (self.fault == "leaky" and litres == 20)
        return 0

    def draw(self, litres: int) -> int | None:
        if not 1 <= litres <= 20:
            return None
        given = min(litres, self.level)
        self.level -= given
        return litres if self.fault == "generous" else given

    def is_low(self, _: int) -> int:
        return int(self.level < 10)


class Node:
    """Sends and checks the messages of a DBC file."""

    def __init__(self, fault: str, dbc: str, send: Send) -> None:
        self.fault = fault
        self.database: Any = cantools.database.load_file(dbc)
        self.send = send
        self.count = 0

    def post(self, name: str, **signals: object) -> None:
        message = self.database.get_message_by_name(name)
        data = bytearray(message.encode(signals))
        if "Crc" in signals:
            data[-1] = Crc8SaeJ1850.calc(data[:-1])
        self.send(
            can.Message(
                arbitration_id=message.frame_id,
                is_extended_id=message.is_extended_frame,
                data=data,
            )
        )

    def decode(self, name: str, frame: can.Message) -> dict[str, Any] | None:
        message = self.database.get_message_by_name(name)
        if frame.arbitration_id != message.frame_id or frame.dlc != message.length:
            return None
        signals: dict[str, Any] = message.decode(frame.data)
        is_whole = "Crc" not in signals or signals["Crc"] == Crc8SaeJ1850.calc(frame.data[:-1])
        return signals if is_whole else None

    def receive(self, frame: can.Message) -> None:
        raise NotImplementedError

    def cycle(self) -> None:
        raise NotImplementedError


class TankNode(Node):
    """Answers each command, and sends its level cyclically. It is a UDS server too."""

    def __init__(self, fault: str, dbc: str, send: Send) -> None:
        super().__init__(fault, dbc, send)
        self.tank = Tank(fault)
        self.server = Server(self.tank, send)

    def receive(self, frame: can.Message) -> None:
        self.server.receive(frame)
        command = self.decode("Command", frame)
        if command is None:
            return
        result: int | None = 0
        if command["Kind"] == "Reset":
            self.tank.level = 0
        else:
            calls = {"Fill": self.tank.fill, "Draw": self.tank.draw, "Ask": self.tank.is_low}
            call = calls.get(str(command["Kind"]))
            result = call(command["Litres"]) if call else None
        # A reply to another request must be passed over.
        self.post("Reply", Seq=(command["Seq"] - 1) % 16, Outcome="Refused", Result=99)
        outcome = "Refused" if result is None else "Done"
        self.post("Reply", Seq=command["Seq"], Outcome=outcome, Result=result or 0)

    def cycle(self) -> None:
        self.count += not (self.fault == "frozen" and self.tank.level > 0)
        self.post("Status", Level=self.tank.level, Alive=self.count % 15, Version=7, Crc=0)


class Server:
    """The tank behind UDS. Its routines need the extended session."""

    def __init__(self, tank: Tank, send: Send) -> None:
        self.tank = tank
        self.session = 1
        self.is_busy = False
        self.inbox: list[isotp.CanMessage] = []
        self.transport = isotp.TransportLayerLogic(
            rxfn=lambda _: self.inbox.pop(0) if self.inbox else None,
            txfn=lambda it: send(
                can.Message(arbitration_id=it.arbitration_id, is_extended_id=False, data=it.data)
            ),
            address=isotp.Address(isotp.AddressingMode.Normal_11bits, txid=0x7E8, rxid=0x7E0),
            params={
                "blocksize": 1,
                "stmin": 1,
                "tx_padding": 0xAA,
                "rx_flowcontrol_timeout": 10_000,
                "rx_consecutive_frame_timeout": 10_000,
            },
        )

    def receive(self, frame: can.Message) -> None:
        self.inbox.append(isotp.CanMessage(frame.arbitration_id, frame.dlc, bytes(frame.data)))
        self.transport.process()
        while (request := self.transport.recv()) is not None:
            for response in self.respond(bytes(request)):
                self.transport.send(response)
                self.transport.process()

    def respond(self, request: bytes) -> list[bytes]:
        def yes(length: int, data: bytes = b"") -> bytes:
            return bytes([request[0] + 0x40]) + request[1:length] + data

        def no(code: int) -> bytes:
            return bytes([0x7F, request[0], code])

        match list(request):
            case [0x3E, 0x80]:
                return []
            case [0x3E, 0]:
                return [yes(2)]
            case [0x10, session]:
                self.session = session
                return [yes(2, bytes([0, 50, 1, 244]))]
            case [0x11, 1]:
                self.tank.level, self.session = 0, 1
                return [yes(2)]
            case [0x22, 0xF1, 0x95]:
                return [yes(3, b"tank controller 7.0\0")]
            case [0x22, 1, 0]:
                return [yes(3, bytes([0xFF]) + (self.tank.level * 10).to_bytes(2))]
            case [0x2E, 1, 1, *key] if key == list(range(20)):
                self.tank.level = 0
                return [yes(3)]
            case [0x31, *_] if self.session != 3:
                return [no(0x7F)]
            case [0x31, 1, 2, 1 | 2 | 3 as routine, *data]:
                self.is_busy = not self.is_busy and routine == 3
                if self.is_busy:
                    return [no(0x21)]
                call = [self.tank.fill, self.tank.draw, self.tank.is_low][routine - 1]
                result = call(int.from_bytes(data, signed=True))
                return [no(0x78), no(0x31) if result is None else yes(4, bytes([result]))]
        return [no(0x11)]


class Heater(Node):
    """Takes its inputs once three frames in a row agree, and raises an alarm by itself."""

    def __init__(self, fault: str, dbc: str, send: Send) -> None:
        super().__init__(fault, dbc, send)
        self.inputs: tuple[str, float] = ("Off", 5)
        self.heard: list[tuple[str, float]] = []
        self.counter = -1

    def receive(self, frame: can.Message) -> None:
        request = self.decode("Request", frame)
        if request is None:
            return
        is_next = request["Counter"] == (self.counter + 1) % 16
        self.counter = request["Counter"]
        self.heard = self.heard[-2:] if is_next else []
        self.heard.append((str(request["Mode"]), request["Target"]))
        if self.heard == self.heard[:1] * 3 and self.heard[0] != self.inputs:
            if self.heard[0][0] == "Boost" and self.inputs[0] != "Boost" and self.fault != "mute":
                self.post("Alarm", Cause="Hot", Degrees=self.heard[0][1])
            self.inputs = self.heard[0]

    def cycle(self) -> None:
        mode, target = self.inputs
        power = {"Off": 0, "Eco": 1, "Boost": 2}[mode] * target
        self.count += 1
        if self.count % 2:
            self.post("State", Page=0, Mode=mode, Target=target)
        else:
            self.post("State", Page=1, Power=abs(power) if self.fault == "unsigned" else power)


def spoil(line: bytes, chance: random.Random) -> tuple[bytes, float]:
    """What a bad cable makes of a line, and for how many seconds it is then cut."""
    at = chance.randrange(len(line))
    match chance.randrange(400):
        case 0:
            return b"", 0
        case 1:
            return line * 2, 0
        case 2:
            return line[:at] + line[at + 1 :], 0
        case 3:
            return line[:at] + bytes([line[at] ^ 1 << chance.randrange(7)]) + line[at + 1 :], 0
        case 4:
            time.sleep(chance.uniform(0, 0.8))
        case 5:
            return line[:at], chance.uniform(0, 0.8)
    return line, 0


def carry(one: int, other: int, seed: str | None) -> None:
    """Copies lines between two terminals."""
    chance, rest, cut_until = random.Random(seed), {one: b"", other: b""}, 0.0
    while True:
        for source in select.select([one, other], [], [])[0]:
            *lines, rest[source] = (rest[source] + os.read(source, 4096)).split(b"\r")
            for line in lines:
                if time.monotonic() < cut_until:
                    continue
                sent, cut = spoil(line + b"\r", chance) if seed else (line + b"\r", 0)
                cut_until = time.monotonic() + cut
                with contextlib.suppress(BlockingIOError):
                    os.write(one + other - source, sent)


def terminal() -> tuple[int, str]:
    master, slave = os.openpty()
    tty.setraw(slave)
    os.set_blocking(master, False)
    return master, os.ttyname(slave)


def main() -> None:
    device, fault, dbc, seed = [*sys.argv[1:], ""][:4]
    # can-isotp would report each frame that the cable damages.
    logging.disable()
    (near, near_name), (far, far_name) = terminal(), terminal()
    threading.Thread(target=carry, args=(near, far, seed), daemon=True).start()
    bus = can.Bus(interface="slcan", channel=far_name, sleep_after_open=0, timeout=0)
    with bus, open("bus.log", "w") as log, open("bus.asc", "w") as asc:
        writers = [can.CanutilsLogWriter(log), can.ASCWriter(asc)]

        def record(frame: can.Message) -> None:
            frame.timestamp = time.time()
            for writer in writers:
                writer.on_message_received(frame)

        def send(frame: can.Message) -> None:
            record(frame)
            bus.send(frame)

        node = (Heater if device == "heater" else TankNode)(fault, dbc, send)
        print(near_name, flush=True)
        due = time.monotonic()
        while True:
            patience = max(0, due - time.monotonic())
            if sys.stdin in select.select([sys.stdin, bus], [], [], patience)[0]:
                return
            # What a bad cable leaves of a line may be anything.
            with contextlib.suppress(ValueError, IndexError, KeyError, can.CanError):
                while (frame := bus.recv(0)) is not None:
                    record(frame)
                    node.receive(frame)
            if time.monotonic() >= due:
                due = time.monotonic() + (3600 if device == "server" else CYCLE)
                node.cycle()


if __name__ == "__main__":
    main()
