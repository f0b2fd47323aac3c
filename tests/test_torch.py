import numpy as np
import pytest
import torch
import transformers

from activexai import Explainer
from activexai.oracles import HuggingFaceVideo, TorchVideo
from activexai.vocab import Bits, Ranges, VideoTiles
from tests.helpers import bright_clip


def test_a_module_is_explained_in_evaluation_mode_and_handed_back():
    linear = torch.nn.Linear(20, 2)
    with torch.no_grad():
        linear.weight.zero_()[1, [3, 5]] = 1
        linear.bias.copy_(torch.tensor([1.5, 0]))
    frozen = torch.nn.Dropout().eval()
    module = torch.nn.Sequential(torch.nn.Dropout(0.9), torch.nn.BatchNorm1d(20), frozen, linear)
    gradients = []
    module.register_forward_hook(lambda *_: gradients.append(torch.is_grad_enabled()))
    assert Explainer(module, Bits(20)).rule().variables == (3, 5)
    assert [part.training for part in module] == [True, True, False, True]
    assert module[1].num_batches_tracked == 0
    assert not any(gradients)


def test_the_batch_goes_to_the_modules_device_and_dtype():
    class Elsewhere(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.zeros(1, device="meta", dtype=torch.bfloat16))
            self.seen = set()

        def forward(self, batch):
            self.seen.add((batch.device.type, batch.dtype))
            return torch.zeros(len(batch), 2, dtype=torch.bfloat16)

    Explainer(module := Elsewhere(), Bits(3), white_box=False).rule()
    assert module.seen == {("meta", torch.bfloat16)}


class Corner(torch.nn.Module):
    def forward(self, clips):
        return torch.stack([torch.full((len(clips),), 0.9), clips[:, 0, 0, 0]], dim=1)


def test_tiles_are_hidden_before_preprocessing_and_cropped_ones_are_reported():
    model = TorchVideo(
        Corner(), preprocess=lambda clip: clip[:, :, 4:12] / 255, frames=4, labels=["off", "on"]
    )
    explainer = Explainer(model, VideoTiles(bright_clip((40, 16, 16))))
    why = explainer.why()
    assert (why.label, why.features) == ("on", ("top centre-left in frames 0–19",))
    assert explainer.vocabulary.never_seen == tuple(i for i in range(32) if i % 4 in (0, 3))
    assert "never sees 16 tiles" in str(why)
    assert explainer.why_not("off").input.shape == (4, 16, 16)


def test_tiles_between_sampled_frames_are_never_seen():
    model = TorchVideo(Corner(), preprocess=lambda clip: clip / 255, frames=2)
    assert Explainer(model, VideoTiles(bright_clip(), tiles=(4, 1, 1))).vocabulary.never_seen == (0, 2)


def test_a_fixed_label_model_matches_its_own_pipeline(tmp_path):
    torch.manual_seed(0)
    sizes = {
        "image_size": 32,
        "num_frames": 4,
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    config = transformers.VideoMAEConfig(**sizes, id2label=dict(enumerate(["Run", "Sit", "Wave"])))
    module = transformers.VideoMAEForVideoClassification(config).eval()
    processor = transformers.VideoMAEImageProcessorPil(
        size={"shortest_edge": 32}, crop_size={"height": 32, "width": 32}
    )
    module.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    clip = np.random.default_rng(0).integers(0, 256, (4, 40, 50, 3), dtype=np.uint8)
    expected = module(**processor(list(clip), return_tensors="pt")).logits
    assert torch.allclose(HuggingFaceVideo(str(tmp_path))(clip[None]), expected)
    narrowed = HuggingFaceVideo(str(tmp_path), labels=["wave", "run"])
    assert narrowed.labels == ["Wave", "Run"]
    assert torch.allclose(narrowed(clip[None]), expected[:, [2, 0]])
    assert Explainer(narrowed, VideoTiles(clip[..., 0] / 255), max_calls=20).why().label in narrowed.labels
    with pytest.raises(ValueError, match="unknown label"):
        HuggingFaceVideo(str(tmp_path), labels=["run", "fly"])


def test_the_real_model_on_a_small_budget(data):
    labels = ["arm wrestling", "shaking hands", "cooking", "playing chess"]
    model = HuggingFaceVideo(labels=labels)
    explainer = Explainer(
        model, VideoTiles(data / "clips/arm_wrestling.mp4", tiles=(1, 3, 3)), error=0.25, max_calls=70
    )
    why, why_not = explainer.why(), explainer.why_not()
    assert (why.label, why.evidence.kind) == ("arm wrestling", "tested")
    assert 1 <= len(why.variables) <= 3
    name = "microsoft/xclip-base-patch32"
    inputs = transformers.AutoProcessor.from_pretrained(name)(
        text=labels, images=list(why_not.input), return_tensors="pt", padding=True
    )
    with torch.no_grad():
        logits = transformers.AutoModel.from_pretrained(name)(**inputs).logits_per_video
    assert labels[logits.argmax()] == why_not.label != why.label
    assert torch.allclose(model(why_not.input[None]), logits, atol=1e-3)


def test_no_answer_relies_on_a_tile_being_unseen():
    """Frame differences make a still region look unused, until part of its time is hidden."""

    class Motion(torch.nn.Module):
        def forward(self, moves):
            return torch.stack([half.abs().mean(dim=(1, 2, 3)) for half in moves.chunk(2, dim=2)], dim=1)

    clip = np.zeros((8, 16, 16), np.uint8)
    clip[::2, :2, :2] = 60
    model = TorchVideo(Motion(), preprocess=lambda c: np.diff(c.astype("float32"), axis=0), frames=8)
    explainer = Explainer(model, VideoTiles(clip, tiles=(2, 2, 2)))
    assert explainer.why_not(1).label == model(explainer.why_not(1).input[None]).argmax()
    assert explainer.vocabulary.never_seen == ()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("form", ["frozen", "exported"])
def test_modules_without_a_mode(form):
    module = torch.nn.Linear(12, 2).eval()
    with torch.no_grad():
        module.weight.zero_()[1, 3], module.bias[:] = 1, torch.tensor([0.5, 0])
    if form == "frozen":
        module = torch.jit.freeze(torch.jit.script(module))
    else:
        module = torch.export.export(
            module, (torch.zeros(2, 12),), dynamic_shapes=[{0: torch.export.Dim.AUTO}]
        ).module()
    assert Explainer(module, Ranges(np.ones(12, np.float32), 0, 1), white_box=False).why().variables == (3,)
