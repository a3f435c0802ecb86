"""A USB Audio Class 1 microphone that sends hiss, behind a port of qemu's that speaks usbredir."""

import random
import socket
import struct
import threading
import time
from typing import NamedTuple

# usbredir's kinds of packet.
HELLO, CONNECT, DISCONNECT, INTERFACES, ENDPOINTS = 0, 1, 2, 4, 5
SET_CONFIGURATION, GET_CONFIGURATION, CONFIGURATION_STATUS = 6, 7, 8
SET_ALTERNATE, GET_ALTERNATE, ALTERNATE_STATUS = 9, 10, 11
START_STREAM, STOP_STREAM, STREAM_STATUS = 12, 13, 14
CONTROL, AUDIO = 100, 102
SUCCESS, STALL = 0, 4
# A device's version, endpoints' packet sizes, 64-bit ids and 32-bit bulk lengths, as xHCI needs.
CAPABILITIES = 0b1110010

VENDOR, PRODUCT = 0x16D0, 0x06F3
AUDIO_ENDPOINT = 0x81
HISS = [random.Random(n).randint(-200, 200) for n in range(20000)]


class Setting(NamedTuple):
    """One of the ways in which a microphone can stream."""

    rate_hz: int
    sample_bytes: int = 2


def rate_bytes(rate_hz):
    return rate_hz.to_bytes(3, "little")


def table(values, filler=0):
    """usbredir lists 32 interfaces, or endpoints; those that send to the host come from 16 on."""
    return [values.get(index, filler) for index in range(32)]


class Microphone:
    """One port. Set `loses_packets`, `refuses_to_stream` or `speed` at any time."""

    def __init__(self, path):
        self.loses_packets = self.refuses_to_stream = self.is_streaming = False
        self.speed = 1
        self.lock = threading.Lock()
        self.is_connected = threading.Event()
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(path))
        self.listener.listen()
        for work in self.answer_qemu, self.stream:
            threading.Thread(target=work, daemon=True).start()

    def plug(self, *settings, is_high_speed=False):
        self.is_connected.wait()
        self.settings, self.alternate = settings, 0
        self.packets_per_s = 8000 if is_high_speed else 1000
        self.describe_interfaces()
        speed = 2 if is_high_speed else 1
        self.send(CONNECT, 0, struct.pack("<4B3H", speed, 0, 0, 0, VENDOR, PRODUCT, 0))

    def unplug(self):
        self.is_streaming = False
        self.send(DISCONNECT, 0, b"")

    def send(self, kind, number, body):
        with self.lock:
            self.connection.sendall(struct.pack("<IIQ", kind, len(body), number) + body)

    def packet_bytes(self, setting):
        return -(-setting.rate_hz // self.packets_per_s) * setting.sample_bytes

    def configuration_descriptor(self):
        terminals = bytes([12, 0x24, 2, 1, 1, 2, 0, 1, 0, 0, 0, 0, 9, 0x24, 3, 3, 1, 1, 0, 1, 0])
        body = bytes([9, 4, 0, 0, 0, 1, 1, 0, 0])  # the control interface
        body += bytes([9, 0x24, 1, 0, 1, 9 + len(terminals), 0, 1, 1]) + terminals
        body += bytes([9, 4, 1, 0, 0, 1, 2, 0, 0])  # the streaming interface, at rest
        for number, setting in enumerate(self.settings, 1):
            width = setting.sample_bytes
            body += bytes([9, 4, 1, number, 1, 1, 2, 0, 0, 7, 0x24, 1, 3, 0, 1, 0])
            body += bytes([11, 0x24, 2, 1, 1, width, 8 * width, 1]) + rate_bytes(setting.rate_hz)
            size = self.packet_bytes(setting)
            body += struct.pack("<4BH3B", 9, 5, AUDIO_ENDPOINT, 0x0D, size, 1, 0, 0)
            body += bytes([7, 0x25, 1, 0, 0, 0, 0])
        return struct.pack("<BBH5B", 9, 2, 9 + len(body), 2, 1, 0, 0x80, 50) + body

    def descriptor(self, kind, index):
        if kind == 1:
            fields = 18, 1, 0x200, 0, 0, 0, 64, VENDOR, PRODUCT, 0, 1, 2, 0, 1
            return struct.pack("<BBH4B3H4B", *fields)
        if kind == 2:
            return self.configuration_descriptor()
        if kind == 3:
            text = ["\u0409", "Emulated", "Microphone"][index].encode("utf-16le")
            return bytes([2 + len(text), 3]) + text
        return None

    def describe_interfaces(self):
        numbers, classes, subclasses = {1: 1}, {0: 1, 1: 1}, {0: 1, 1: 2}
        lists = table(numbers) + table(classes) + table(subclasses) + table({})
        self.send(INTERFACES, 0, struct.pack("<I", 2) + bytes(lists))
        audio = {17: 1} if self.alternate else {}
        sizes = {0: 64, 16: 64} | {
            index: self.packet_bytes(self.settings[self.alternate - 1]) for index in audio
        }
        lists = table({0: 0, 16: 0} | audio, 255) + table(audio) + table(audio)
        self.send(ENDPOINTS, 0, bytes(lists) + struct.pack("<32H", *table(sizes)))

    def answer_control(self, number, body):
        endpoint, request, kind, _, value, index, length = struct.unpack("<4B3H", body[:10])
        is_question = kind & 0x80
        if (kind, request) == (0x80, 6):
            answer = self.descriptor(value >> 8, value & 255)
        else:
            answer = b"\0\0" if (kind, request) == (0x80, 0) else None if is_question else b""
        data = (answer or b"")[:length]
        status = STALL if answer is None else SUCCESS
        fields = endpoint, request, kind, status, value, index, len(data) if is_question else length
        self.send(CONTROL, number, struct.pack("<4B3H", *fields) + data)

    def set_alternate(self, number, interface, alternate):
        if self.refuses_to_stream and alternate:
            self.send(ALTERNATE_STATUS, number, bytes([STALL, interface, 0]))
            return
        if interface == 1:
            self.alternate, self.is_streaming = alternate, False
        self.describe_interfaces()
        self.send(ALTERNATE_STATUS, number, bytes([SUCCESS, interface, alternate]))

    def answer(self, kind, number, body):
        if kind == SET_CONFIGURATION:
            self.alternate = 0
            self.describe_interfaces()
        if kind in (SET_CONFIGURATION, GET_CONFIGURATION):
            self.send(CONFIGURATION_STATUS, number, bytes([SUCCESS]) + (body or b"\1"))
        elif kind == SET_ALTERNATE:
            self.set_alternate(number, *body)
        elif kind == GET_ALTERNATE:
            self.send(ALTERNATE_STATUS, number, bytes([SUCCESS, body[0], self.alternate]))
        elif kind == START_STREAM:
            self.setting = self.settings[self.alternate - 1]
            width = self.setting.sample_bytes
            self.hiss = b"".join(bytes(width - 2) + struct.pack("<h", sample) for sample in HISS)
            self.send(STREAM_STATUS, number, bytes([SUCCESS, body[0]]))
            self.began_s, self.n_packets, self.is_streaming = time.monotonic(), 0, True
        elif kind == STOP_STREAM:
            self.is_streaming = False
            self.send(STREAM_STATUS, number, bytes([SUCCESS, body[0]]))
        elif kind == CONTROL:
            self.answer_control(number, body)

    def answer_qemu(self):
        self.connection, _ = self.listener.accept()
        incoming = self.connection.makefile("rb")
        self.connection.sendall(struct.pack("<III64sI", HELLO, 68, 0, b"rig", CAPABILITIES))
        incoming.read(struct.unpack("<III", incoming.read(12))[1])
        self.is_connected.set()
        try:
            while len(header := incoming.read(16)) == 16:
                kind, length, number = struct.unpack("<IIQ", header)
                self.answer(kind, number, incoming.read(length))
        except OSError:  # qemu has ended
            pass

    def next_packet(self):
        per_packet = self.speed * self.setting.rate_hz / self.packets_per_s
        n_samples = int((self.n_packets + 1) * per_packet) - int(self.n_packets * per_packet)
        self.n_packets += 1
        width = self.setting.sample_bytes
        first = width * random.randrange(len(HISS) - n_samples)
        audio = b"" if self.loses_packets else self.hiss[first : first + width * n_samples]
        header = AUDIO, 4 + len(audio), self.n_packets, AUDIO_ENDPOINT, SUCCESS, len(audio)
        return struct.pack("<IIQBBH", *header) + audio

    def stream(self):
        while True:
            time.sleep(0.004)
            if not self.is_streaming:
                continue
            n_due = int((time.monotonic() - self.began_s) * self.packets_per_s) - self.n_packets
            packets = b"".join(self.next_packet() for _ in range(n_due))
            try:
                with self.lock:
                    self.connection.sendall(packets)
            except OSError:  # qemu has ended
                return
