"""The program of a seat's process: frames in and out on a socket, each after its length."""

import gc
import resource
import socket
import struct
import sys

from nursery_lab.seats.cores import settle_on
from nursery_lab.seats.host import Host

LENGTH = struct.Struct("<I")


def serve(descriptor: int) -> None:
    host = Host()
    with socket.socket(fileno=descriptor) as line, line.makefile("rb", buffering=2**17) as incoming:
        line.set_inheritable(False)
        try:
            while len(header := incoming.read(LENGTH.size)) == LENGTH.size:
                answer = host.answer(incoming.read(LENGTH.unpack(header)[0]))
                line.sendall(LENGTH.pack(len(answer)) + answer)
                host.idle()
        except ConnectionError:  # the lab has gone
            return


def main(descriptor: int, core: int, memory_mb: int | None = None) -> None:
    settle_on(core)
    gc.set_threshold(20_000)  # importing JAX makes many objects, and little garbage
    if memory_mb is not None:
        most = memory_mb * 2**20
        for limit in (resource.RLIMIT_AS, resource.RLIMIT_FSIZE):
            hard = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (most, most) if hard == resource.RLIM_INFINITY or most < hard else (hard, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    serve(descriptor)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
