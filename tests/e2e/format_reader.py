"""A reader that follows docs/format.md and shares no code with lapse."""

import io
import struct
import zlib

MAGIC = b"\x89LAPSE\r\n"


class Record(io.BytesIO):
    def number(self):
        value = shift = 0
        while True:
            (byte,) = self.read(1)
            value |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                return value

    def numbers(self, count):
        return [self.number() for _ in range(count)]

    def text(self):
        return b"".join(iter(lambda: self.read(1).strip(b"\0"), b"")).decode()


def records(data):
    stream = io.BytesIO(data)
    while header := stream.read(24):
        assert zlib.crc32(header[:20]) == struct.unpack("<I", header[20:])[0]
        if header.startswith(MAGIC):
            continue
        kind, length, owner, checksum = struct.unpack("<4sIQI", header[:20])
        payload = Record(stream.read(length))
        assert zlib.crc32(payload.getvalue()) == checksum
        while payload.tell() < length:
            yield kind.decode(), owner, Record(payload.read(payload.number()))


def bucket_middle(bucket):
    shift = max(bucket // 64 - 1, 0)
    return ((bucket - 64 * shift) << shift) + (1 << shift) // 2


def spans(data):
    """The count, total, self time and median of each path, for a file in which each ran on one thread."""
    names, paths, found = {}, {}, {}
    for kind, owner, record in records(data):
        if kind == "SITE":
            site, _, _, _, _ = record.numbers(5)
            names[owner, site] = record.text()
        elif kind == "PATH":
            path, parent, site = record.numbers(3)
            paths[owner, path] = paths.get((owner, parent), ()) + (names[owner, site],)
        elif kind == "NODE":
            _, path, _, count, _, _, _, total, own, _, least, most, *_, buckets = record.numbers(18)
            durations, bucket = [], 0
            for _ in range(buckets):
                bucket += record.number()
                durations += [min(max(bucket_middle(bucket), least), most)] * record.number()
            found[paths[owner, path]] = (count, total, own, durations[(count - 1) // 2])
    return found
