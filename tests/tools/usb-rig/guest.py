"""The computer that `run` has put together, in qemu, with a shell on its serial line."""

import os
import select
import subprocess
import time
from pathlib import Path

from microphone import Microphone

BOOT = "console=ttyS0 loglevel=1 panic=-1 mitigations=off nokaslr cryptomgr.notests"
LEAN = "[http]\nlisten=off\n[map]\nenabled=no\n[dictionary]\nenabled=no\n[audio]\nreserve_mb=0\n"


class Guest:
    """The two `ports` share a full-speed bus, and are 1-1 and 1-2 to the guest."""

    def __init__(self, scratch):
        folder = Path(os.environ["USB_RIG_DIR"])
        command = "qemu-system-x86_64 -accel tcg -cpu Nehalem -m 1024 -nodefaults".split()
        command += "-no-reboot -display none -serial stdio -device piix3-usb-uhci,id=usb".split()
        command += ["-kernel", *folder.glob("kernel/boot/vmlinuz*")]
        command += ["-initrd", folder / "initrd", "-append", BOOT]
        self.ports = [Microphone(scratch / str(port)) for port in (1, 2)]
        for port in 1, 2:
            command += ["-chardev", f"socket,id=port{port},path={scratch}/{port}"]
            command += ["-device", f"usb-redir,chardev=port{port},bus=usb.0,port={port}"]
        self.qemu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.read_until(b"READY")

    def close(self):
        self.qemu.kill()
        self.qemu.wait()

    def read_until(self, word):
        output, deadline = b"", time.monotonic() + 120
        while word not in output:
            assert time.monotonic() < deadline and self.qemu.poll() is None, output
            if select.select([self.qemu.stdout], [], [], 0.2)[0]:
                output += os.read(self.qemu.stdout.fileno(), 65536)
        text = output.replace(word, b"").replace(b"\x1b[6n", b"").decode(errors="replace")
        return text.replace("\r", "").strip()

    def run(self, command):
        self.qemu.stdin.write(f'{command}\necho FIN""ISHED\n'.encode())
        self.qemu.stdin.flush()
        output = self.read_until(b"FINISHED")
        print(f"$ {command}\n{output}")
        return output

    def start_service(self, cages):
        self.run(f"printf {LEAN + cages!r} >/etc/squeakd/squeakd.ini")
        self.run("systemctl --no-ask-password start squeakd")

    def await_card(self, number):
        self.run("modprobe snd-usb-audio")
        self.run(f"until [ -e /dev/snd/controlC{number} ]; do sleep 1; done")

    def allow_card(self, number):
        """What udev does on a real computer."""
        self.await_card(number)
        self.run("chgrp audio /dev/snd/*C*; chmod 660 /dev/snd/*C*")

    def status(self):
        return self.run("sleep 1; squeakd status --set daemon.socket=/run/squeakd/squeakd.sock")

    def log(self):
        return self.run("cat /run/unit.log")

    def number(self, query):
        return float(self.run(f'sqlite3 -readonly /var/lib/squeakd/squeakd.db "{query}"'))
