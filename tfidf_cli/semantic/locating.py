"""Which model to use, and where its files are. Only the user chooses it: nothing here reads an index."""

import os
import re
from importlib.util import find_spec

from tfidf_cli.errors import InputError, TfidfError, missing_extra

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
# Best first: 8-bit weights are a quarter of the download, and run faster.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_HUB_NAME = r"(?a)\w[\w.-]*/\w[\w.-]*"

ModelName = str | os.PathLike[str] | None


class ModelError(TfidfError):
    """An embedding model can't be found, fetched or run."""


def has_extra() -> bool:
    return all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))


def weights_in(folder: str) -> str | None:
    return next(filter(os.path.isfile, (os.path.join(folder, name) for name in _WEIGHTS)), None)


def place_of(model: ModelName) -> tuple[str, str | None]:
    """The model's folder, which may not exist yet, and its name on Hugging Face if it comes from there.

    `owner/name` is never taken for a folder, since a cloned repository could hold one of that name.
    """
    model = model or os.environ.get("TFIDF_MODEL") or DEFAULT_MODEL
    if isinstance(model, str) and re.fullmatch(_HUB_NAME, model):
        from platformdirs import user_cache_dir

        return os.path.join(user_cache_dir("tfidf"), "models", *model.split("/")), model
    return os.path.abspath(os.path.expanduser(model)), None


def obtain(model: ModelName) -> str:
    """The folder of a model that is ready to load. The network is used only for one that was never fetched."""
    if not has_extra():
        raise missing_extra("semantic")
    folder, hub_name = place_of(model)
    if weights_in(folder) and os.path.isfile(os.path.join(folder, TOKENIZER)):
        return folder
    if hub_name is None:
        raise InputError(
            f"{folder} is not a folder with {TOKENIZER} and model.onnx. "
            f"Name one that is, or a model on Hugging Face such as {DEFAULT_MODEL}."
        )
    try:
        _download(hub_name, folder)
    except TfidfError:
        raise
    except Exception as error:  # the hub's client passes on those of whichever HTTP library it uses
        reason = getattr(error, "strerror", None) or type(error).__name__
        raise ModelError(
            f"Can't download the model {hub_name} ({reason}). "
            "Check its name and the connection, or set TFIDF_MODEL to a folder with a copy, such as ./model."
        ) from error
    return folder


def _download(name: str, folder: str) -> None:
    from huggingface_hub import hf_hub_download, list_repo_files
    from huggingface_hub.utils.tqdm import disable_progress_bars

    offered = list_repo_files(name)
    weights = next((path for path in _WEIGHTS if path in offered), None)
    if weights is None or TOKENIZER not in offered:
        raise ModelError(f"{name} lacks {TOKENIZER} or onnx/model.onnx. Name an ONNX model, such as {DEFAULT_MODEL}.")
    with disable_progress_bars():
        # Each file appears whole, and the weights come last, so a folder that has them is complete.
        for path in (POOLING, PROMPTS, TOKENIZER, weights):
            if path in offered:
                hf_hub_download(name, path, local_dir=folder)
