"""A process that has imported the assignment's packages, and starts each child as a copy of itself.

No student's code ever runs in it. A request is a number: 0, with the two pipes of a new child, is
answered by its id, and the id of a child that was ended by its exit status.
"""

from __future__ import annotations

import gc
import os
import socket

NUMBER_BYTES = 8


def become_a_child(descriptor: int) -> None:
    """Returns only in each child, which has its own standard streams."""
    judge = socket.socket(fileno=descriptor)
    gc.freeze()
    while True:
        request, pipes, _, _ = socket.recv_fds(judge, NUMBER_BYTES, 2)
        if not request:
            os._exit(0)
        if not pipes:
            answer = os.waitstatus_to_exitcode(os.waitpid(int.from_bytes(request), 0)[1])
        elif not (answer := os.fork()):
            judge.close()
            os.setsid()
            for pipe, stream in zip([*pipes, pipes[1]], range(3), strict=True):
                os.dup2(pipe, stream)
        for pipe in pipes:
            os.close(pipe)
        if pipes and not answer:
            return
        judge.sendall(answer.to_bytes(NUMBER_BYTES, signed=True))
