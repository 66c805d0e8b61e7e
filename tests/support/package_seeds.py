"""What the fuzz targets of tests/fuzz/packages.c start from."""

import io
import struct
import tarfile
import zipfile


def package():
    def index(version):
        columns = (1, 2, 3, 4, 5, 6, 7, 8)
        return (struct.pack("<4I2Q2I", version, len(columns), 1, 2, 0, 77, 0, 1)
                + struct.pack("<24I", *columns, *range(8), *[9] * 8))

    def unit(body):
        return struct.pack("<I", len(body)) + body

    return [index(2), index(5), unit(struct.pack("<HIBQI", 4, 0, 8, 77, 0)),
            b"".join(unit(struct.pack("<HBBIQB", 5, kind, 8, 0, 77, 0)) for kind in (5, 6))]


def archive():
    files = [io.BytesIO() for _ in range(4)]
    with zipfile.ZipFile(files[0], "w") as zipped:
        for name in "one", "lib/two":
            with zipped.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                member.write(b"\x7fELF")
    styles = tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, tarfile.USTAR_FORMAT
    for file, style in zip(files[1:], styles):
        with tarfile.open(fileobj=file, mode="w", format=style) as tarred:
            info = tarfile.TarInfo("lib/" * 30 + "one")
            info.size = 4
            tarred.addfile(info, io.BytesIO(b"\x7fELF"))
    plain = files[0].getvalue()
    size, offset = struct.unpack("<II", plain[-10:-2])
    wide_end = struct.pack("<4s36xQQ20x", b"PK\6\6", size, offset)
    return [plain[:-22] + wide_end + plain[-22:], *(file.getvalue()[:2048] for file in files)]
