"""Video, image and text models from the Hugging Face hub or a folder. A repository's own code is never run."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from activexai.extras import require
from activexai.oracles.targets import find_label
from activexai.oracles.torch_models import TorchImage, TorchModule, TorchVideo
from activexai.vocab import Vocabulary, Words

if TYPE_CHECKING:
    import torch

DEFAULT_MODEL = "microsoft/xclip-base-patch32"
DEFAULT_IMAGE_MODEL = "microsoft/resnet-50"
DEFAULT_TEXT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_TEXTS_AT_ONCE, _LABELS_NAMED = 32, 12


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
        try:
            return self._load("AutoConfig")
        except OSError as error:
            raise ValueError(f"cannot load the model {name!r}: {str(error).splitlines()[0]}") from None

    def _load(self, loader: str, **options: Any) -> Any:
        return getattr(self._transformers, loader).from_pretrained(
            self._name, trust_remote_code=False, **options
        )

    def _classifier(self, config: Any, kind: str, labels: Sequence[str] | None) -> tuple[Any, list[str]]:
        """The module, and the labels to choose among."""
        task = {"text": "Sequence"}.get(kind, kind.title())
        mapping = getattr(self._transformers, f"MODEL_FOR_{task.upper()}_CLASSIFICATION_MAPPING")
        if type(config) not in mapping:
            raise ValueError(f"{self._name} is a {config.model_type} model, not a classifier of {kind}s")
        module, loading = self._load(f"AutoModelFor{task}Classification", output_loading_info=True)
        if any("classifier" in key or "score" in key for key in loading["missing_keys"]):
            raise ValueError(f"{self._name} has no trained classifier: its labels would be random")
        own = [config.id2label[index] for index in range(config.num_labels)]
        # ImageNet has two classes called "crane".
        own = [f"{name} ({index})" if own.count(name) > 1 else name for index, name in enumerate(own)]
        chosen = own if labels is None else [find_label(label, own) for label in labels]
        self._columns = [own.index(label) for label in chosen]
        return module, chosen

    def _pixels(self, pictures: NDArray[Any]) -> Any:
        pictures = pictures.reshape(*pictures.shape[:3], -1)
        colour = pictures[..., :3] if pictures.shape[3] >= 3 else pictures[..., :1].repeat(3, axis=3)
        if colour.dtype.kind in "bf" and colour.max() <= 1:  # the processors expect 0 to 255
            colour = (colour * 255.0).round().astype("uint8")
        elif colour.dtype == "uint16":
            colour = (colour >> 8).astype("uint8")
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
        module, self.labels = self._classifier(config := self._open(name, "text"), "text", labels)
        self._processor = self._load("AutoTokenizer")
        self._tokens = min(
            self._processor.model_max_length, getattr(config, "max_position_embeddings", 2**20)
        )
        super().__init__(module.to(device))

    def prepare(self, vocabulary: Vocabulary) -> Vocabulary:
        if not isinstance(vocabulary, Words):
            return vocabulary
        tokens = self._processor(
            vocabulary.text, truncation=True, max_length=self._tokens, return_offsets_mapping=True
        )
        return vocabulary.cut_short(max(end for _, end in tokens["offset_mapping"]))

    def tensor(self, batch: Any) -> Any:
        if not all(isinstance(text, str) for text in batch):
            raise ValueError("a text model needs strings, as Words gives")
        return self._processor(
            list(batch), padding=True, truncation=True, max_length=self._tokens, return_tensors="pt"
        )

    def fitted(self, tensor: Any) -> Any:
        return tensor.to(self.module.device)

    def forward(self, tensor: Any) -> Any:
        return self.module(**tensor).logits[:, self._columns]
