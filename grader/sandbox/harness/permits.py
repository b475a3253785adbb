"""Answer the system calls that seccomp puts to the supervisor, since no fixed rule fits them.

A new process is allowed up to a number. A signal may go only to one of the tests' own processes.
The far end of a terminal is opened here, since /dev/pts holds other people's terminals too.
"""

import errno
import fcntl
import os
import re
import struct
from collections.abc import Mapping

from grader.sandbox.child.descendants import descendants

MAX_PROCESSES = 32
# From <linux/seccomp.h>.
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_QUESTION, _ANSWER, _DESCRIPTOR = map(struct.Struct, ("QIIiIQ6Q", "QqiI", "QIIII"))
_GO_AHEAD = 1
_GROUP_FIELD = 2


class Permits:
    def __init__(self, listener: int, calls: Mapping[int, str]) -> None:
        """`calls` has the name of each system call, by its number."""
        self.listener, self._calls = listener, calls
        # At least as many as there are.
        self._processes = 1

    def answer(self) -> None:
        question = bytearray(_QUESTION.size)
        try:
            fcntl.ioctl(self.listener, _RECEIVE, question)
            key, asker, _, number, _, _, first, *_ = _QUESTION.unpack(question)
            first = struct.unpack("i", struct.pack("I", first & 0xFFFFFFFF))[0]
            match self._calls[number]:
                case "ioctl":
                    answer = self._terminal(key, asker, first)
                case "kill" | "tgkill" | "tkill":
                    answer = self._signal(first)
                case _:
                    answer = self._process()
            fcntl.ioctl(self.listener, _SEND, _ANSWER.pack(key, *answer))
        except (FileNotFoundError, InterruptedError):  # the asker has been interrupted, or ended
            pass

    def _process(self) -> tuple[int, int, int]:
        if self._processes >= MAX_PROCESSES:
            self._processes = len(descendants())
        if self._processes >= MAX_PROCESSES:
            return 0, -errno.EAGAIN, 0
        self._processes += 1
        return 0, 0, _GO_AHEAD

    def _signal(self, target: int) -> tuple[int, int, int]:
        """Allow a signal only to the tests' own processes and groups.

        The tests have a session of their own, so no stranger is in one of their groups.
        """
        own = descendants()
        groups = {-int(fields[_GROUP_FIELD]) for fields in own.values()}
        if target == 0 or target in own or target in groups:
            return 0, 0, _GO_AHEAD
        return 0, -errno.ESRCH, 0

    def _terminal(self, key: int, asker: int, master: int) -> tuple[int, int, int]:
        try:
            with open(f"/proc/{asker}/fdinfo/{master}", encoding="ascii") as about:
                (index,) = re.findall(r"tty-index:\s*(\d+)", about.read())
            far_end = os.open(f"/dev/pts/{index}", os.O_RDWR | os.O_NOCTTY)
        except (OSError, ValueError):
            return 0, -errno.ENOTTY, 0
        try:
            added = bytearray(_DESCRIPTOR.pack(key, 0, far_end, 0, 0))
            return fcntl.ioctl(self.listener, _ADD_DESCRIPTOR, added), 0, 0
        except OSError as error:
            return 0, -(error.errno or errno.EIO), 0
        finally:
            os.close(far_end)
