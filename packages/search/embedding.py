"""A sentence-embedding model in ONNX form, from a folder or from Hugging Face."""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, LocalEntryNotFoundError
from numpy.typing import NDArray
from tokenizers import Tokenizer

from .errors import SearchError
from .settings import Pooling

Vectors = NDArray[np.float32]

MAX_TOKENS = 512
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_NEEDED = f"it needs tokenizer.json and one of {', '.join(_WEIGHTS)}"
# By the names that sentence-transformers saves: as the value of `pooling_mode` from its version 5.4
# on, and before that as flags. Dividing a mean by a number changes no cosine.
_POOLINGS: dict[str, Pooling] = {
    "cls": "first",
    "cls_token": "first",
    "mean": "mean",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",
}
_KNOWN_MODULES = ("Transformer", "Pooling", "Normalize")


class _Files(NamedTuple):
    weights: Path
    tokenizer: Path
    modules: dict[str, str]  # each module of sentence-transformers, with its folder
    pooling: Path | None


class Embedder:
    def __init__(self, model: str, pooling: Pooling | None = None) -> None:
        try:
            files = _locate(model)
            self._tokenizer = _load_tokenizer(files.tokenizer)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # the other cores belong to the server
            self._session = onnxruntime.InferenceSession(
                str(files.weights), options, providers=["CPUExecutionProvider"]
            )
            self._inputs = [wanted.name for wanted in self._session.get_inputs()]
            pools_itself = self._run("a first try").ndim == 1
            self.pooling = pooling or ("mean" if pools_itself else _pooling_of(files))
            self.dimensions = len(self._embed("a first try"))
            with files.weights.open("rb") as file:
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
        output = self._run(text)
        if output.ndim == 2:  # one vector a token
            output = output[0] if self.pooling == "first" else output.mean(axis=0)
        return np.asarray(output / (np.linalg.norm(output) or 1), dtype=np.float32)

    def _run(self, text: str) -> Any:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return self._session.run(None, {name: offered[name] for name in self._inputs})[0][0]


def _pooling_of(files: _Files) -> Pooling:
    """The pooling that the model was trained with. Any other would give worse hits, unnoticed."""
    remedy = "choose another model, or set pooling to 'mean' or 'first' to use it all the same"
    if others := [name for name in files.modules if name not in _KNOWN_MODULES]:
        raise ValueError(f"it has a {others[0]} module, which dotboard does not run: {remedy}")
    config = json.loads(files.pooling.read_bytes()) if files.pooling else {}
    flags = [key for key, is_on in config.items() if key.startswith("pooling_mode_") and is_on]
    named = config.get("pooling_mode") or [key.removeprefix("pooling_mode_") for key in flags]
    modes = [named] if isinstance(named, str) else named or ["mean"]
    if len(modes) > 1 or modes[0] not in _POOLINGS:
        raise ValueError(f"it pools by {' and '.join(modes)}, which dotboard cannot: {remedy}")
    return _POOLINGS[modes[0]]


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


def _locate(model: str) -> _Files:
    """A cached model needs no network."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        files = _gather(lambda name: folder / name if (folder / name).is_file() else None)
    elif folder.is_absolute() or model.startswith("."):
        raise FileNotFoundError("there is no such folder")
    elif not (files := _gather(partial(_from_hub, model, download=False))):
        _check_hub(model)
        files = _gather(partial(_from_hub, model, download=True))
    if not files:
        raise FileNotFoundError(_NEEDED)
    return files


def _gather(find: Callable[[str], Path | None]) -> _Files | None:
    """The weights come last, so that a download that is cut short never looks complete."""
    listed = json.loads(path.read_bytes()) if (path := find("modules.json")) else []
    modules = {module["type"].rpartition(".")[2]: module["path"] for module in listed}
    pooling = find(f"{modules.get('Pooling', '1_Pooling')}/config.json")
    tokenizer = find("tokenizer.json")
    weights = tokenizer and next(filter(None, map(find, _WEIGHTS)), None)
    return _Files(weights, tokenizer, modules, pooling) if weights and tokenizer else None


def _from_hub(model: str, name: str, download: bool) -> Path | None:
    try:
        return Path(hf_hub_download(model, name, local_files_only=not download))
    except LocalEntryNotFoundError as error:
        # A mirror's plain 404 also ends here. Without an answer, the model may well have this file.
        cause = error.__cause__
        is_missing = isinstance(cause, HfHubHTTPError) and cause.response.status_code == 404
        if download and not is_missing:
            raise _out_of_reach(error) from error
    except EntryNotFoundError:
        pass
    return None


def _check_hub(model: str) -> None:
    """Ask once. A download would go on trying for minutes."""
    url = hf_hub_url(model, "tokenizer.json")
    try:
        get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except EntryNotFoundError:
        raise FileNotFoundError(_NEEDED) from None
    except HfHubHTTPError:
        raise
    except Exception as error:  # each version of the library has another HTTP client
        raise _out_of_reach(error) from error


def _out_of_reach(cause: Exception) -> ConnectionError:
    return ConnectionError(
        f"it is not downloaded yet, and the model hub is out of reach ({cause})."
        " Try again when it is back, or set model to a folder that holds the model"
    )
