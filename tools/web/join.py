"""Joins a video file and an audio file into one, without re-encoding. Runs in the confined worker."""

import heapq
from collections.abc import Iterator
from typing import Any

import av


def join(video: str, audio: str, target: str) -> None:
    with av.open(video) as pictures, av.open(audio) as sound, av.open(target, "w") as joined:
        streams = (pictures.streams.video[0], sound.streams.audio[0])
        packets = [
            _packets(stream, joined.add_stream_from_template(stream, opaque=True)) for stream in streams
        ]
        for packet in heapq.merge(*packets, key=lambda packet: packet.dts * packet.time_base):
            joined.mux(packet)


def _packets(source: Any, target: Any) -> Iterator[Any]:
    for packet in source.container.demux(source):
        if packet.dts is not None:  # not the empty packet that ends a stream
            packet.stream = target
            yield packet
