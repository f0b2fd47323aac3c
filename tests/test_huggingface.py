"""What the adapters assume of transformers, on tiny models of several families."""

import numpy as np
import pytest
import torch
import transformers

from activexai import Explainer
from activexai.oracles import HuggingFaceImage, HuggingFaceText
from activexai.vocab import Words
from tests.hub import tiny_image_model

WORDS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", "the", "cost"]
SIZES = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}


def saved(folder, family, config, loader="AutoModelForSequenceClassification", tokenizer=None):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, vocab_size=400, **config)
    getattr(transformers, loader).from_config(config).save_pretrained(folder)
    tokenizer = tokenizer or transformers.BertTokenizer(vocab={word: i for i, word in enumerate(WORDS)})
    tokenizer.save_pretrained(folder)
    return str(folder)


XLNET = {"d_model": 8, "n_layer": 1, "n_head": 2, "d_inner": 8}


@pytest.mark.parametrize(
    ("family", "config", "tokenizer", "seen"),
    [
        ("roberta", SIZES | {"max_position_embeddings": 12}, None, 8),
        ("xlnet", XLNET, None, 20),
        ("gpt2", SIZES | {"max_position_embeddings": 12}, None, 10),
        ("bert", SIZES | {"max_position_embeddings": 18}, "ByT5Tokenizer", 4),
    ],
)
def test_a_long_text_is_cut_where_the_model_cuts_it(family, config, tokenizer, seen, tmp_path):
    tokenizer = tokenizer and getattr(transformers, tokenizer)()
    model, words = (
        HuggingFaceText(saved(tmp_path, family, config, tokenizer=tokenizer)),
        Words("the cost " * 10),
    )
    assert model.prepare(words).seen == seen
    assert Explainer(model, words, max_calls=20).why().label in model.labels


def test_a_model_without_a_trained_head_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no trained classifier"):
        HuggingFaceText(saved(tmp_path, "xlnet", XLNET, "AutoModel"))


def test_every_depth_of_an_image_gives_the_same_scores(tmp_path):
    model, grey = (
        HuggingFaceImage(tiny_image_model(tmp_path)),
        np.arange(64, dtype=np.uint8).reshape(1, 8, 8) * 4,
    )
    for same in (grey / 255, grey.astype(np.uint16) * 257, np.stack([grey] * 4, axis=3), grey.astype(int)):
        assert torch.allclose(model(same), model(grey), atol=1e-4)
    with pytest.raises(ValueError, match="its own scaling"):
        model(grey / 128 - 1)
