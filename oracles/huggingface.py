"""Video models from the Hugging Face hub or a folder."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from activexai.extras import require
from activexai.oracles.targets import find_label
from activexai.oracles.torch_models import TorchVideo

if TYPE_CHECKING:
    import torch

DEFAULT_MODEL = "microsoft/xclip-base-patch32"


class HuggingFaceVideo(TorchVideo):
    """A zero-shot model (X-CLIP) that chooses among `labels`, or a classifier with labels of its own.

    For a classifier, `labels` narrows the choice to those. A repository's own code is never run.
    """

    def __init__(
        self, name: str = DEFAULT_MODEL, *, labels: Sequence[str] | None = None, device: str = "cpu"
    ) -> None:
        require("torch", "video")
        require("PIL", "video")
        transformers = require("transformers", "video")
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        except OSError as error:
            raise ValueError(f"cannot load the model {name!r}: {str(error).splitlines()[0]}") from None
        self._zero_shot = config.model_type == "xclip"
        if self._zero_shot:
            if not labels:
                raise ValueError(f"{name} is a zero-shot model: give the labels that it should choose among")
            loader, frames = transformers.AutoModel, config.vision_config.num_frames
        elif type(config) in transformers.MODEL_FOR_VIDEO_CLASSIFICATION_MAPPING:
            own = [config.id2label[index] for index in range(config.num_labels)]
            labels = own if labels is None else [find_label(label, own) for label in labels]
            self._columns = [own.index(label) for label in labels]
            loader = transformers.AutoModelForVideoClassification
            frames = getattr(config, "num_frames", None) or config.frames_per_clip
        else:
            raise ValueError(f"{name} is a {config.model_type} model, not a video classifier")
        processor = transformers.AutoProcessor.from_pretrained(name, trust_remote_code=False)
        self._processor = getattr(processor, "image_processor", processor)
        module = loader.from_pretrained(name, trust_remote_code=False).to(device)
        super().__init__(module, preprocess=self._pixels, frames=frames, labels=labels)
        if self._zero_shot:
            text = processor.tokenizer(list(labels), padding=True, truncation=True, return_tensors="pt")
            self._encode_once(text.to(device))

    def forward(self, tensor: torch.Tensor) -> Any:
        if self._zero_shot:
            return self.module(pixel_values=tensor).logits_per_video
        return self.module(tensor).logits[:, self._columns]

    def _pixels(self, clip: NDArray[Any]) -> Any:
        clip = clip.reshape(*clip.shape[:3], -1)
        colour = clip[..., :3] if clip.shape[3] >= 3 else clip[..., :1].repeat(3, axis=3)
        scaled = colour.dtype.kind in "bf" and colour.max() <= 1  # the processors expect 0 to 255
        frames = list((colour * 255.0).round().astype("uint8") if scaled else colour)
        batch = self._processor(frames, return_tensors="pt", input_data_format="channels_last")
        return batch[self.module.main_input_name if not self._zero_shot else "pixel_values"][0]

    def _encode_once(self, text: Any) -> None:
        """X-CLIP's forward pass encodes the labels for every batch, which for 400 labels outweighs the video."""
        tower: Any = self.module.text_model
        with require("torch", "video").no_grad():
            encoded = tower(**text)
        tower.forward = lambda **_: copy.copy(encoded)
