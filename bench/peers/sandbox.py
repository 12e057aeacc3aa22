"""Namespaces of the benchmark's own. Tracy listens on the network, and LTTng's daemon uses /run and /dev/shm."""

import fcntl
import os
import socket
import struct
import subprocess

# With a process namespace, no daemon outlives the benchmark, and the CPU time of orphans is counted.
ENTER = ["unshare", "--map-root-user", "--net", "--ipc", "--mount", "--pid", "--kill-child", "--mount-proc",
         "sh", "-ec", 'mount -t tmpfs tmpfs /var/run; mount -t tmpfs tmpfs /dev/shm; PEERS_SANDBOX=1 exec "$@"', "sh"]
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def prefix() -> list[str]:
    """What to put before a command; nothing where the system allows no namespaces."""
    try:
        return ENTER if subprocess.run([*ENTER, "true"], capture_output=True).returncode == 0 else []
    except FileNotFoundError:
        return []


def is_inside() -> bool:
    return "PEERS_SANDBOX" in os.environ and os.getpid() == 1


def raise_loopback() -> None:
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))
