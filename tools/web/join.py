"""Joins a video file and an audio file into one, without re-encoding. Runs in the confined worker."""

import heapq
from collections.abc import Iterator
from typing import Any

import av


def join(video: str, audio: str, target: str) -> None:
    """Write the picture of the file `video` and the sound of the file `audio` to the file `target`."""
    with av.open(video) as video_file, av.open(audio) as audio_file, av.open(target, "w") as joined:
        packets_by_stream = []
        for source in (video_file.streams.video[0], audio_file.streams.audio[0]):
            copy = joined.add_stream_from_template(source, opaque=True)
            packets_by_stream.append(_packets_for(copy, source))
        for packet in heapq.merge(*packets_by_stream, key=_decoding_seconds):
            joined.mux(packet)


def _packets_for(copy: Any, source: Any) -> Iterator[Any]:
    """Yield the packets of the stream `source`, each marked as belonging to the stream `copy`."""
    for packet in source.container.demux(source):
        if packet.dts is not None:  # not the empty packet that ends a stream
            packet.stream = copy
            yield packet


def _decoding_seconds(packet: Any) -> Any:
    return packet.dts * packet.time_base
