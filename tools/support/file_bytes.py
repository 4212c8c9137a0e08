"""Reads and writes a workspace file. It runs in the confined worker, where no link can lead elsewhere."""

from pathlib import Path


def load(name: str) -> bytes:
    return Path(name).read_bytes()


def store(name: str, data: bytes) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)
