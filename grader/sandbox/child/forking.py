"""The warm process, which starts each child as a copy of itself. No student's code runs in it.

A request is `(id, folder)`. With the id 0 and the descriptors of a new child, it is answered by
that child's id. The id of a child that was ended is answered by its exit status.
"""

from __future__ import annotations

import gc
import marshal
import os

from grader.sandbox.child.descendants import adopt_orphans, end_descendants
from grader.sandbox.child.folder import remove

TYPE_CHECKING = False
if TYPE_CHECKING:
    import socket as _socket
else:
    import _socket  # `socket` would import much else

NUMBER_BYTES = 8
_REQUEST_BYTES = 8192
_SIGKILL = 9


def become_a_child(descriptor: int) -> int | None:
    """Fork a child for each request of the judge.

    This returns only in each child, which has its own standard streams, and gives its Landlock
    rules.
    """
    judge = _socket.socket(fileno=descriptor)
    folders: dict[int, str] = {}
    adopt_orphans()
    gc.freeze()
    while request := _received(judge):
        child, folder, passed = request
        if child:
            answer = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            del folders[child]
        elif answer := os.fork():
            folders[answer] = folder
            for number in passed:
                os.close(number)
        else:
            judge.close()
            os.setsid()
            requests, replies, *rules = passed
            for stream, pipe in enumerate((requests, replies, replies)):
                os.dup2(pipe, stream)
            os.close(requests)
            os.close(replies)
            return rules[0] if rules else None
        try:
            judge.sendall(answer.to_bytes(NUMBER_BYTES, signed=True))
        except OSError:
            break
    # The judge has ended. If it was killed, it has left children and their folders.
    for child in folders:
        os.kill(child, _SIGKILL)
    end_descendants()
    for folder in folders.values():
        remove(folder)
    os._exit(0)


def _received(judge: _socket.socket) -> tuple[int, str, list[int]] | None:
    try:
        request, extras, _, _ = judge.recvmsg(_REQUEST_BYTES, _socket.CMSG_SPACE(16))
    except OSError:
        return None
    if not request:
        return None
    child, folder = marshal.loads(request)
    return child, folder, [number for _, _, data in extras for number in memoryview(data).cast("i")]
