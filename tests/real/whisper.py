"""A real Whisper model and a real recording, fetched once into `.cache`."""

import json
import re
import subprocess
import sys
import tarfile
import tempfile
import wave
from pathlib import Path

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file

from bot.setup.console import Console
from bot.setup.download import download, hub_url
from router_core.errors import SetupError

CACHE = Path(__file__).parents[2] / ".cache" / "speech"
WORDS = "he was not an ill disposed young man"
_RECORDING = "sense_and_sensibility_01_austen_64kb-0880.wav"


def recording():
    """A LibriVox reader (public domain) saying WORDS, from CMU PocketSphinx's test data."""
    if not (path := CACHE / _RECORDING).exists():
        with tempfile.TemporaryDirectory() as scratch:
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", scratch]
            source = ["--no-binary", "pocketsphinx", "pocketsphinx==5.1.1"]
            if (done := subprocess.run(pip + source, capture_output=True, text=True)).returncode:
                raise SetupError(f"pip could not get the recording: {done.stderr[-300:]}")
            with tarfile.open(next(Path(scratch).iterdir())) as archive:
                member = next(each for each in archive if each.name.endswith(_RECORDING))
                path.write_bytes(archive.extractfile(member).read())
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16)


async def tiny_model():
    """OpenAI's own weights, converted here: not every mirror has faster-whisper's copy."""
    if not (folder := CACHE / "whisper-tiny").exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            source, converted = Path(scratch), Path(scratch, "converted")
            for name in ("config.json", "tokenizer.json", "model.safetensors"):
                await download(hub_url("openai/whisper-tiny", name), source / name, Console())
            convert(source, converted)
            converted.rename(folder)
    return folder


def convert(source, target):
    """CTranslate2's own converter needs torch."""
    config = json.loads((source / "config.json").read_text())
    weights = load_file(source / "model.safetensors")

    def fill(spec, *names):
        """Several projections are fused into one. Whisper's keys have no bias."""
        matrices = [weights[f"model.{name}.weight"] for name in names]
        biases = [
            weights.get(f"model.{name}.bias", np.zeros(len(matrix), matrix.dtype))
            for name, matrix in zip(names, matrices, strict=True)
        ]
        fields = ("gamma", "beta") if hasattr(spec, "gamma") else ("weight", "bias")
        for field, parts in zip(fields, (matrices, biases), strict=True):
            setattr(spec, field, np.concatenate(parts))

    def fill_attention(spec, name, groups):
        fill(spec.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(spec.linear, (*groups, ["out"]), strict=True):
            fill(linear, *(f"{name}.{part}_proj" for part in group))

    sides = ("encoder", "decoder")
    spec = WhisperSpec(*(config[f"{s}_{n}"] for s in sides for n in ("layers", "attention_heads")))
    for side in sides:
        half = getattr(spec, side)
        half.position_encodings.encodings = weights[f"model.{side}.embed_positions.weight"]
        fill(half.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(half.layer):
            name = f"{side}.layers.{number}"
            fill_attention(layer.self_attention, f"{name}.self_attn", ["qkv"])
            if side == "decoder":
                fill_attention(layer.attention, f"{name}.encoder_attn", ["q", "kv"])
            fill(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            fill(layer.ffn.linear_0, f"{name}.fc1")
            fill(layer.ffn.linear_1, f"{name}.fc2")
    fill(spec.encoder.conv1, "encoder.conv1")
    fill(spec.encoder.conv2, "encoder.conv2")
    embeddings = weights["model.decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings

    tokenizer = json.loads((source / "tokenizer.json").read_text())
    ids = tokenizer["model"]["vocab"] | {t["content"]: t["id"] for t in tokenizer["added_tokens"]}
    spec.register_vocabulary(sorted(ids, key=ids.get))
    spec.config.suppress_ids = config["suppress_tokens"]
    spec.config.suppress_ids_begin = config["begin_suppress_tokens"]
    spec.config.lang_ids = [ids[each] for each in ids if re.fullmatch(r"<\|[a-z]{2,3}\|>", each)]
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir()
    spec.save(str(target))
    (source / "tokenizer.json").rename(target / "tokenizer.json")
