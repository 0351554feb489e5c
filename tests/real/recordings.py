"""16-bit mono sound, packed as Telegram packs it."""

import io

import av
import numpy as np

RATE = 16_000


def voice_message(sound):
    return encode(sound, "ogg", "libopus")


def video_note(sound):
    return encode(sound, "mp4", "aac", with_picture=True)


def encode(sound, container, codec, with_picture=False, title=""):
    with av.open(file := io.BytesIO(), "w", format=container) as output:
        output.metadata["title"] = title
        tracks = []
        if with_picture:
            video = output.add_stream("mpeg4", rate=1, width=64, height=64)
            tracks.append((video, av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))))
        frame = av.AudioFrame.from_ndarray(sound[None], format="s16", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        rate = RATE if codec == "flac" else 48_000
        tracks.append((output.add_stream(codec, rate=rate, layout="mono"), frame))
        for stream, content in tracks:
            output.mux([*stream.encode(content), *stream.encode(None)])
    return file.getvalue()
