"""Writes profiles with chosen figures, after docs/format.md, so that no verdict depends on the machine."""

import collections
import struct
import zlib

from format_reader import MAGIC

EXIT, SIGNAL, RUNNING = 1, 2, 3


def field(value):
    if isinstance(value, (str, bytes)):
        return (value.encode() if isinstance(value, str) else value) + b"\0"
    return bytes([value & 127 | 128]) + field(value >> 7) if value > 127 else bytes([value])


def checked(header):
    return header + struct.pack("<I", zlib.crc32(header))


def chunk(kind, owner, *records):
    payload = b"".join(field(len(record)) + record for record in (b"".join(map(field, each)) for each in records))
    return checked(struct.pack("<4sIQI", kind.encode(), len(payload), owner, zlib.crc32(payload))) + payload


def histogram(durations):
    shifts = [max(ns.bit_length() - 7, 0) for ns in durations]
    counts = sorted(collections.Counter(64 * shift + (ns >> shift) for ns, shift in zip(durations, shifts)).items())
    steps = [bucket - before for (bucket, _), (before, _) in zip(counts, [(0, 0), *counts])]
    return [len(counts), *(number for step, (_, count) in zip(steps, counts) for number in (step, count))]


def node(path, durations):
    count, total = len(durations), sum(durations)
    return [1, path, 0, count, count, 0, 0, total, total, sum(ns * ns for ns in durations), min(durations),
            max(durations), 0, 0, 0, 0, 0, *histogram(durations)]


def made_up_run(number, sites, ending=EXIT, status=0, host="here", wall_ns=10**9, rank=None, ranks=0, start_s=None):
    """`sites` gives the durations of the spans of each name. Runs start in the order of their numbers."""
    life = [(start_s or 10 * number) * 10**9, wall_ns, ending, status, 0, 0, 100, host, "./program"]
    ids = range(1, len(sites) + 1)
    return b"".join([
        checked(MAGIC + struct.pack("<QI", number, 1)),
        chunk("PROC", number, [*life, number, "program", 0, 0, 10**6, 0, 0, 0, 0, 0, 0, "",
                               0 if rank is None else rank + 1, ranks, 0, 0, 0]),
        chunk("SITE", number, *([site, 0, 0, 0, 0, name, "", "", ""] for site, name in zip(ids, sites))),
        chunk("PATH", number, *([site, 0, site] for site in ids)),
        chunk("THRD", number, [1, 100, "main", 1, 0, wall_ns, 0]),
        chunk("NODE", number, *map(node, ids, sites.values())),
        chunk("DONE", number, [0]),
        chunk("END ", 0),
    ])
