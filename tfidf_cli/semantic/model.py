"""A sentence embedding model in ONNX form: text in, a vector of bytes out."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64

from tfidf_cli.semantic.locating import POOLING, PROMPTS, TOKENIZER, ModelError, weights_in
from tfidf_cli.store.vectors import MAX_PASSAGE, Ints
from tfidf_cli.workers import default_count

MAX_TOKENS = 256
_RECIPE = b"1"  # changes whenever the same chunk and model files would give another vector
# Each character of an underline or a table's border would use up a token.
_RULE = re.compile(r"([^\w\s])(?:\s*\1){2,}")


def fingerprint(folder: str) -> str:
    """Differs between any two models that could give a text different vectors."""
    digest = xxh3_64(_RECIPE)
    for name in (weights_in(folder) or "", TOKENIZER, POOLING, PROMPTS):
        with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
                if name == POOLING and b'"pooling_mode"' in block:
                    digest.update(b"2")  # release 0.1 made such a model's vectors by the mean, whatever it asked for
    return digest.hexdigest()


def _pooling(settings: dict[str, Any], has_prompts: bool) -> str:
    """Return "cls" or "mean", from either form that sentence-transformers writes. Raises ValueError for any other."""
    flagged = [
        key.removeprefix("pooling_mode_") for key in settings if key.startswith("pooling_mode_") and settings[key]
    ]
    named = settings.get("pooling_mode") or flagged or "mean"
    mode = named if isinstance(named, str) else " and ".join(named)
    mode = {"cls_token": "cls", "mean_tokens": "mean"}.get(mode, mode)
    if has_prompts and not settings.get("include_prompt", True):
        mode += " without the prompt"
    if mode not in ("cls", "mean"):
        raise ValueError(f"it pools by {mode}, and tfidf can pool only by mean or cls.")
    return mode


class Model:
    """Safe to share between threads."""

    def __init__(self, folder: str) -> None:
        # Its builds report usage to Microsoft unless they are told not to before they start.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a text for each core is faster than all cores on each text
        options.log_severity_level = 4
        self.folder = folder
        self.fingerprint = fingerprint(folder)
        try:
            tokenizer = Tokenizer.from_file(os.path.join(folder, TOKENIZER))
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(weights_in(folder), options, ["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            prompts = self._settings(PROMPTS).get("prompts") or {}
            self._query_prompt: str = prompts.get("query", "")
            self._passage_prompt: str = prompts.get("document") or prompts.get("passage", "")
            self._pools_first = (
                _pooling(self._settings(POOLING), bool(self._query_prompt or self._passage_prompt)) == "cls"
            )
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise self._failure(error) from error
        self.query_vector = lru_cache(256)(self._query_vector)

    def passage_vectors(self, passages: list[bytes], threads: int | None = None) -> Ints:
        """A row for each passage. One that repeats is embedded once."""
        texts = {passage: self._passage_prompt + passage.decode(errors="ignore") for passage in passages}
        with ThreadPoolExecutor(threads or default_count()) as pool:
            vectors = dict(zip(texts, pool.map(self._vector, texts.values()), strict=True))
        return np.stack([vectors[passage] for passage in passages])

    def can_read(self, query: str) -> bool:
        """False if most letters are outside ASCII and the model knows no other script. It would only add noise."""
        letters = "".join(filter(str.isalpha, query[:MAX_PASSAGE]))
        return 2 * len(letters.encode("ascii", "ignore")) >= len(letters) or self._knows_other_scripts

    @cached_property
    def _knows_other_scripts(self) -> bool:
        """An English vocabulary has a few foreign letters. One made for other scripts is largely in them."""
        sample = range(0, self._tokenizer.get_vocab_size(), 50)
        return sum(not self._tokenizer.decode([token]).isascii() for token in sample) > len(sample) / 5

    def _query_vector(self, query: str) -> Ints:
        return self._vector(self._query_prompt + query[:MAX_PASSAGE].encode(errors="ignore").decode())

    def _vector(self, text: str) -> Ints:
        """Only its direction counts, so it is scaled to fill the range of int8."""
        try:
            vector = self._pooled(np.array([self._tokenizer.encode(_RULE.sub(" ", text)).ids], np.int64))
        except Exception as error:
            raise self._failure(error) from error
        scaled: Ints = np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8)
        return scaled

    def _pooled(self, tokens: Ints) -> Ints:
        """Texts run singly: an 8-bit model scales a batch as a whole, so a vector would depend on its neighbours."""
        given = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        (states,) = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        states = np.atleast_2d(states)  # some models pool by themselves
        pooled: Ints = states[0] if self._pools_first else states.mean(axis=0)
        return pooled

    def _settings(self, name: str) -> dict[str, Any]:
        path = Path(self.folder, name)
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def _failure(self, error: Exception) -> ModelError:
        reason = str(error).strip().partition("\n")[0]
        return ModelError(
            f"The model in {self.folder} doesn't run: {reason}",
            "If tfidf downloaded it, delete that folder. Otherwise name a sentence embedding model in ONNX form.",
        )


load = lru_cache(2)(Model)
