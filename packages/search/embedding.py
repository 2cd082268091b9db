"""A sentence-embedding model in ONNX form, from a folder or from Hugging Face."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from numpy.typing import NDArray
from tokenizers import Tokenizer

from .errors import SearchError
from .settings import Pooling

Vectors = NDArray[np.float32]

MAX_TOKENS = 512
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"


class Embedder:
    def __init__(self, model: str, pooling: Pooling | None = None) -> None:
        try:
            weights, tokenizer, pooling_file = _locate(model)
            self._tokenizer = _load_tokenizer(tokenizer)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # the other cores belong to the server
            self._session = onnxruntime.InferenceSession(
                str(weights), options, providers=["CPUExecutionProvider"]
            )
            self._inputs = [wanted.name for wanted in self._session.get_inputs()]
            config = json.loads(pooling_file.read_bytes()) if pooling_file else {}
            self.pooling = pooling or ("first" if config.get("pooling_mode_cls_token") else "mean")
            self.dimensions = len(self._embed("a first try"))
            with weights.open("rb") as file:
                self.fingerprint = hashlib.file_digest(file, "sha256").hexdigest()
        except Exception as error:  # these libraries share no base class
            raise SearchError(f"the model {model!r} cannot be loaded: {error}") from error

    def embed(self, text: str) -> Vectors:
        """A vector of length 1. Texts go one by one: a batch would change a quantised result."""
        try:
            return self._embed(text.encode(errors="replace").decode())
        except Exception as error:
            raise SearchError(f"the embedding model failed: {error}") from error

    def _embed(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._session.run(None, {name: offered[name] for name in self._inputs})[0][0]
        if output.ndim == 2:  # one vector a token
            output = output[0] if self.pooling == "first" else output.mean(axis=0)
        return np.asarray(output / (np.linalg.norm(output) or 1), dtype=np.float32)


def _load_tokenizer(path: Path) -> Any:
    """Its options are set in the JSON, which versions 0 and 1 of the library read alike."""
    truncation = {
        "max_length": MAX_TOKENS,
        "direction": "Right",
        "strategy": "LongestFirst",
        "stride": 0,
    }
    config = json.loads(path.read_bytes()) | {"padding": None, "truncation": truncation}
    tokenizer = Tokenizer.from_str(json.dumps(config))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _locate(model: str) -> tuple[Path, Path, Path | None]:
    """The weights, the tokeniser and the pooling's settings. A cached model needs no network."""
    for download in (False, True):
        weights = next(filter(None, (_file(model, name, download) for name in _WEIGHTS)), None)
        if weights and (tokenizer := _file(model, "tokenizer.json", download)):
            return weights, tokenizer, _file(model, _POOLING, download)
    raise FileNotFoundError(f"it needs tokenizer.json and one of {', '.join(_WEIGHTS)}")


def _file(model: str, name: str, download: bool) -> Path | None:
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder / name if (folder / name).is_file() else None
    if folder.is_absolute() or model.startswith("."):
        raise FileNotFoundError("there is no such folder")
    with suppress(EntryNotFoundError):
        return Path(hf_hub_download(model, name, local_files_only=not download))
    return None
