"""The program of a seat's process: frames in and out on a socket, each after its length."""

import socket
import struct
import sys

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
        except ConnectionError:  # the lab has gone
            return


if __name__ == "__main__":
    serve(int(sys.argv[1]))
