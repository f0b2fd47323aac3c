"""Video, image and text models from the Hugging Face hub or a folder. A repository's own code is never run."""

from __future__ import annotations

import bisect
import copy
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from activexai.extras import require
from activexai.oracles.targets import find_label
from activexai.oracles.torch_models import TorchImage, TorchModule, TorchVideo
from activexai.vocab import Vocabulary, Words
from activexai.vocab.fills import three_channels

if TYPE_CHECKING:
    import torch

DEFAULT_MODEL = "microsoft/xclip-base-patch32"
DEFAULT_IMAGE_MODEL = "microsoft/resnet-50"
DEFAULT_TEXT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_TEXTS_AT_ONCE, _LABELS_NAMED = 32, 12
#: A blur's rounding may take a pixel this far out of range.
_SLACK = 1e-3


class _Hub(TorchModule):
    deterministic = True
    _processor: Any

    def fingerprint(self) -> str:
        return repr(self._processor)

    @property
    def description(self) -> str:
        name = Path(self._name).name if Path(self._name).exists() else self._name
        return name + f", choosing among {', '.join(self.labels or ())}" * (
            len(self.labels or ()) <= _LABELS_NAMED
        )

    def forward(self, tensor: torch.Tensor) -> Any:
        return self.module(tensor).logits[:, self._columns]

    def _open(self, name: str, extra: str) -> Any:
        require("torch", extra)
        self._name, self._transformers = name, require("transformers", extra)
        return self._load("AutoConfig")

    def _load(self, loader: str, **options: Any) -> Any:
        # Otherwise a config could name a kernel on the hub, which would be fetched and run.
        own_code = {"attn_implementation": None, "experts_implementation": None} if "Model" in loader else {}
        try:
            return getattr(self._transformers, loader).from_pretrained(
                self._name, trust_remote_code=False, **own_code, **options
            )
        except ImportError:
            raise
        except Exception as error:  # each format of weights, and each kind of config, has its own
            cause = str(error).strip().partition("\n")[0]
            if isinstance(error, pickle.UnpicklingError) or "trust_remote_code" in str(error):
                cause = "it holds code of its own, which is never run"
            raise ValueError(f"cannot load the model {self._name!r}: {cause}") from None

    def _classifier(self, config: Any, kind: str, labels: Sequence[str] | None) -> tuple[Any, list[str]]:
        """The module, and the labels to choose among."""
        task = {"text": "Sequence"}.get(kind, kind.title())
        mapping = getattr(self._transformers, f"MODEL_FOR_{task.upper()}_CLASSIFICATION_MAPPING")
        if type(config) not in mapping:
            raise ValueError(f"{self._name} is a {config.model_type} model, not a classifier of {kind}s")
        module, loading = self._load(f"AutoModelFor{task}Classification", output_loading_info=True)
        base = f"{module.base_model_prefix}."
        if any("classifier" in key or not key.startswith(base) for key in loading["missing_keys"]):
            raise ValueError(f"{self._name} has no trained classifier: its labels would be random")
        own = [config.id2label[index] for index in range(config.num_labels)]
        # ImageNet has two classes called "crane".
        own = [f"{name} ({index})" if own.count(name) > 1 else name for index, name in enumerate(own)]
        chosen = own if labels is None else [find_label(label, own) for label in labels]
        self._columns = [own.index(label) for label in chosen]
        return module, chosen

    def _pixels(self, pictures: NDArray[Any]) -> Any:
        colour = three_channels(pictures)
        if colour.dtype == "uint16":
            colour = (colour >> 8).astype("uint8")
        elif colour.dtype != "uint8" and not -_SLACK < colour.min() <= colour.max() < 255 + _SLACK:
            raise ValueError("the model does its own scaling, so give pixels from 0 to 1 or from 0 to 255")
        elif colour.dtype.kind in "bf" and colour.max() < 1 + _SLACK:  # the processors expect 0 to 255
            colour = (colour * 255.0).round().astype("uint8")
        batch = self._processor(list(colour), return_tensors="pt", input_data_format="channels_last")
        return batch.get(self.module.main_input_name, batch.get("pixel_values"))[0]


class HuggingFaceVideo(_Hub, TorchVideo):
    """A zero-shot model (X-CLIP) that chooses among `labels`, or a classifier with labels of its own.

    For a classifier, `labels` narrows the choice to those.
    """

    def __init__(
        self, name: str = DEFAULT_MODEL, *, labels: Sequence[str] | None = None, device: str = "cpu"
    ) -> None:
        config = self._open(name, "video")
        self._zero_shot = config.model_type == "xclip"
        if not self._zero_shot:
            module, labels = self._classifier(config, "video", labels)
            frames = getattr(config, "num_frames", None) or config.frames_per_clip
        elif labels:
            module, frames = self._load("AutoModel"), config.vision_config.num_frames
        else:
            raise ValueError(f"{name} is a zero-shot model: give the labels that it should choose among")
        processor = self._load("AutoProcessor")
        self._processor = getattr(processor, "image_processor", processor)
        super().__init__(module.to(device), preprocess=self._pixels, frames=frames, labels=labels)
        if self._zero_shot:
            text = processor.tokenizer(list(labels), padding=True, truncation=True, return_tensors="pt")
            self._encode_once(text.to(device))

    def forward(self, tensor: torch.Tensor) -> Any:
        return (
            self.module(pixel_values=tensor).logits_per_video if self._zero_shot else super().forward(tensor)
        )

    def _encode_once(self, text: Any) -> None:
        """X-CLIP's forward pass encodes the labels for every batch, which for 400 labels outweighs the video."""
        tower: Any = self.module.text_model
        with require("torch", "video").no_grad():
            encoded = tower(**text)
        tower.forward = lambda **_: copy.copy(encoded)


class HuggingFaceImage(_Hub, TorchImage):
    """An image classifier. `labels` narrows the choice to some of its own."""

    def __init__(
        self, name: str = DEFAULT_IMAGE_MODEL, *, labels: Sequence[str] | None = None, device: str = "cpu"
    ) -> None:
        module, labels = self._classifier(self._open(name, "image"), "image", labels)
        self._processor = self._load("AutoProcessor")
        super().__init__(module.to(device), preprocess=lambda image: self._pixels(image[None]), labels=labels)


class HuggingFaceText(_Hub):
    """A text classifier. `labels` narrows the choice to some of its own."""

    largest_batch = _TEXTS_AT_ONCE

    def __init__(
        self, name: str = DEFAULT_TEXT_MODEL, *, labels: Sequence[str] | None = None, device: str = "cpu"
    ) -> None:
        module, self.labels = self._classifier(self._open(name, "text"), "text", labels)
        self._processor = tokenizer = self._load("AutoTokenizer")
        self._tokens = min(tokenizer.model_max_length, _positions(module))
        # GPT-2 and its like may have no token to pad with, and make no token of an empty text.
        if tokenizer.pad_token is None or getattr(module.config.get_text_config(), "pad_token_id", 0) is None:
            self.largest_batch = 1
        self._blank = "" if tokenizer("")["input_ids"] else tokenizer.eos_token or tokenizer.unk_token
        super().__init__(module.to(device))

    def prepare(self, vocabulary: Vocabulary) -> Vocabulary:
        if not isinstance(vocabulary, Words):
            return vocabulary
        text = vocabulary.text
        whole = self.tensor([text])["input_ids"].tolist()
        # The shortest start that gives the same tokens. Not every tokenizer can say where a token lies.
        ends = [end for _, end in vocabulary.spans]
        last = bisect.bisect(
            ends, False, key=lambda end: self.tensor([text[:end]])["input_ids"].tolist() == whole
        )
        return vocabulary.cut_short(ends[min(last, len(ends) - 1)])

    def tensor(self, batch: Any) -> Any:
        if not all(isinstance(text, str) for text in batch):
            raise ValueError("a text model needs strings, as Words gives")
        texts = [text or self._blank for text in batch]
        return self._processor(
            texts, padding=len(texts) > 1, truncation=True, max_length=self._tokens, return_tensors="pt"
        )

    def fitted(self, tensor: Any) -> Any:
        return tensor.to(self.module.device)

    def forward(self, tensor: Any) -> Any:
        return self.module(**tensor).logits[:, self._columns]


def _positions(module: Any) -> int:
    """How many tokens it can take. RoBERTa counts on from its padding's number, and XLNet says -1 for any."""
    count = getattr(module.config, "max_position_embeddings", -1)
    table = getattr(getattr(module.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 2**20 if count < 1 else count if padding is None else count - padding - 1
