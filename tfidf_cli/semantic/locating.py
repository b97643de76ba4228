"""Which model to use, and where its files are. Only the user chooses it: nothing here reads an index."""

import os
import re
from importlib.util import find_spec

from tfidf_cli.errors import InputError, TfidfError, missing_extra

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# Pinned, so that a later upload can't change the ranking or what is run.
_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
# Best first: 8-bit weights are a quarter of the download, and run faster.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_HUB_NAME = r"(?a)\w[\w.-]*/\w[\w.-]*"
_PATIENCE = 15  # seconds


class ModelError(TfidfError):
    """An embedding model can't be found, fetched or run."""


def has_extra() -> bool:
    return all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))


def weights_in(folder: str) -> str | None:
    return next(filter(os.path.isfile, (os.path.join(folder, name) for name in _WEIGHTS)), None)


def _is_hub_name(model: str) -> bool:
    """`owner/name` is never taken for a folder, since a cloned repository could hold one of that name."""
    return re.fullmatch(_HUB_NAME, model) is not None


def at_hand(model: str | None) -> str | None:
    """The model's folder, if it can be loaded without the network."""
    if not has_extra():
        return None
    model = _chosen(model)
    folder = _cached_folder(model) if _is_hub_name(model) else os.path.abspath(os.path.expanduser(model))
    return folder if folder and weights_in(folder) and os.path.isfile(os.path.join(folder, TOKENIZER)) else None


def obtain(model: str | None) -> str:
    """The folder of a model that is ready to load. The network is used only for one that was never fetched."""
    if not has_extra():
        raise missing_extra("semantic")
    if folder := at_hand(model):
        return folder
    model = _chosen(model)
    if not _is_hub_name(model):
        raise InputError(
            f"{model} is not a folder with {TOKENIZER} and model.onnx. "
            f"Name one that is, or a model on Hugging Face such as {DEFAULT_MODEL}."
        )
    try:
        return _download(model)
    except TfidfError:
        raise
    except Exception as error:  # the hub's client passes on those of whichever HTTP library it uses
        reason = getattr(error, "strerror", None) or type(error).__name__
        raise ModelError(
            f"Can't download the model {model} ({reason}). "
            "Check its name and the connection, or set TFIDF_MODEL to a folder with a copy, such as ./model."
        ) from error


def _chosen(model: str | None) -> str:
    return model or os.environ.get("TFIDF_MODEL") or DEFAULT_MODEL


def _cached_folder(name: str) -> str | None:
    """By the cache's documented layout. Asking the hub's client would import an HTTP library, for 150 ms."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = os.path.join(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    if name in _REVISIONS:
        return os.path.join(repository, "snapshots", _REVISIONS[name])
    try:
        with open(os.path.join(repository, "refs", "main"), encoding="ascii") as reference:
            return os.path.join(repository, "snapshots", reference.read().strip())
    except (OSError, ValueError):
        return None


def _download(name: str) -> str:
    from huggingface_hub import hf_hub_download, model_info
    from huggingface_hub.utils.tqdm import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars

    revision = _REVISIONS.get(name)
    # Unlike the calls that list or fetch files, this one doesn't retry for half a minute when there is no network.
    offered = [file.rfilename for file in model_info(name, revision=revision, timeout=_PATIENCE).siblings or ()]
    weights = next((path for path in _WEIGHTS if path in offered), None)
    if weights is None or TOKENIZER not in offered:
        raise ModelError(f"{name} lacks {TOKENIZER} or onnx/model.onnx. Name an ONNX model, such as {DEFAULT_MODEL}.")
    # Each file appears whole, and the tokenizer comes last, so a folder that loads is complete.
    wanted = [path for path in (POOLING, PROMPTS, weights, TOKENIZER) if path in offered]
    had_bars = not are_progress_bars_disabled()
    try:
        if had_bars:
            disable_progress_bars()
        paths = [hf_hub_download(name, path, revision=revision) for path in wanted]
    finally:
        if had_bars:
            enable_progress_bars()
    return os.path.dirname(paths[-1])
