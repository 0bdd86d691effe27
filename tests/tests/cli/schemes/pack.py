"""Applies the proposal's schemes to standard input, with none of hwtrace's code.

usage: pack.py COMPRESSION CHECKSUM [KEY]

The schemes are given by number. It writes the checksum, big-endian and padded to 20 bytes, and
then the content.
"""

import hashlib
import os
import subprocess
import sys
import zlib

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

COMPRESSORS = ["cat", "bzip2", "gzip", "xz"]
CHECKSUMS = [
    lambda content: b"",
    lambda content: hashlib.md5(content).digest(),
    lambda content: hashlib.sha1(content).digest(),
    lambda content: zlib.crc32(content).to_bytes(4, "big"),
]

compression, checksum, *keys = sys.argv[1:]
content = subprocess.check_output(COMPRESSORS[int(compression)])
for key in keys:
    nonce = os.urandom(12)
    content = nonce + AESGCM(bytes.fromhex(key)).encrypt(nonce, content, None)
sys.stdout.buffer.write(CHECKSUMS[int(checksum)](content).ljust(20, b"\0") + content)
