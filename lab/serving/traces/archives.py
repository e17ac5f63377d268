"""Compressed files and archives to the plain files inside, within the limits."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

from lab.language.errors import InputError
from lab.serving.traces import limits
from lab.serving.traces.reporting import Progress, unheard

File = tuple[str, bytes]

_STREAMS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_PIECE_BYTES = 2**20
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_OFFICE_MEMBERS = {"[Content_Types].xml", "META-INF/manifest.xml"}
_DAMAGE = (
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,  # A password, or a compression method that Python lacks.
    ValueError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)
_BYSTANDER = re.compile(
    r"(^|/)(\.[^./][^/]*|__MACOSX)(/|$)"
    r"|(^|/)((readme|licen[cs]e|notice)(\.(txt|rst))?|[^/]*\.md|thumbs\.db|desktop\.ini)$",
    re.IGNORECASE,
)


def is_bystander(path: str) -> bool:
    """What sits beside traces in a folder: hidden files, a README, a licence."""
    return bool(_BYSTANDER.search(path))


def plain_files(files: Iterable[File], progress: Progress = unheard) -> list[File]:
    """By name, so that a folder, its zip and its files picked in any order read the same.

    An archive may lie about its size, so `progress` gets the share of `MAX_TRACE_BYTES` unpacked.
    """
    unpacker = _Unpacker(progress)
    return sorted(plain for name, data in files for plain in unpacker.unpack(name, data, 0))


class _Unpacker:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._bytes_left = limits.MAX_TRACE_BYTES
        self._files_left = limits.MAX_FILES

    def unpack(self, name: str, data: bytes, depth: int) -> Iterator[File]:
        try:
            members = self._members(name, data)
            if members is None:
                self._spend(len(data))
                self._count()
                yield name, data
                return
            if depth == limits.MAX_ARCHIVE_DEPTH:
                raise InputError("nested_too_deep")
            for member in members:
                yield from self.unpack(*member, depth + 1)
        except InputError as error:
            raise error.locate(file=name) from None
        except _DAMAGE:
            raise InputError("broken_archive", file=name) from None

    def _members(self, name: str, data: bytes) -> Iterator[File] | None:
        """None for a plain file."""
        if data.startswith(_OLD_EXCEL):
            raise InputError("spreadsheet_file")
        if data.startswith(_ZIP):
            return self._zip_members(name, data)
        if data[257:263] in (b"ustar\0", b"ustar "):
            return self._tar_members(name, data)
        for signature, open_stream in _STREAMS.items():
            if re.match(signature, data):
                return iter([(name, self._read(open_stream(io.BytesIO(data))))])
        return None

    def _zip_members(self, name: str, data: bytes) -> Iterator[File]:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if _OFFICE_MEMBERS.intersection(archive.namelist()):
                raise InputError("spreadsheet_file")
            for member in archive.infolist():
                if member.filename.endswith("/") or is_bystander(member.filename):
                    continue
                # zipfile unpacks the other methods a whole block at a time, however large.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError("broken_archive")
                yield f"{name}/{member.filename}", self._read(archive.open(member))

    def _tar_members(self, name: str, data: bytes) -> Iterator[File]:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for number, member in enumerate(archive):
                if number > 10 * limits.MAX_FILES:  # Folders and bystanders take time too.
                    raise InputError("too_many_files", most=limits.MAX_FILES)
                wanted = member.isfile() and not is_bystander(member.name)
                if wanted and (stream := archive.extractfile(member)):
                    yield f"{name}/{member.name}", self._read(stream)

    def _read(self, stream: IO[bytes]) -> bytes:
        """Never more than the limit allows, whatever size the archive claims."""
        with stream, io.BytesIO() as out:
            while piece := stream.read(min(_PIECE_BYTES, self._bytes_left + 1 - out.tell())):
                out.write(piece)
                self._report(out.tell())
            data = out.getvalue()
        if len(data) > self._bytes_left:
            self._spend(len(data))
        if data.startswith(_ZIP) or data[257:262] == b"ustar":
            self._count()  # Or a crowd of empty archives would cost nothing.
        return data

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise InputError("trace_too_large", most_mb=limits.MAX_TRACE_BYTES // 10**6)
        self._report()

    def _report(self, in_hand: int = 0) -> None:
        self._progress(min(1 - (self._bytes_left - in_hand) / limits.MAX_TRACE_BYTES, 1))

    def _count(self) -> None:
        self._files_left -= 1
        if self._files_left < 0:
            raise InputError("too_many_files", most=limits.MAX_FILES)
