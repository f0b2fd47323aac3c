"""Tiny Hugging Face models with random weights, saved to a folder."""

import torch
import transformers

LABELS = {0: "no", 1: "maybe", 2: "yes"}


def tiny_image_model(folder):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.ViTConfig(
        image_size=8, patch_size=4, id2label=LABELS, initializer_range=1.0, **sizes
    )
    transformers.ViTForImageClassification(config).save_pretrained(folder / "image")
    (folder / "image/preprocessor_config.json").write_text(
        '{"image_processor_type": "ViTImageProcessor", "size": 8}'
    )
    return str(folder / "image")


def tiny_text_model(folder):
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "cost", "is", "and", "tax"]
    sizes = {"dim": 8, "hidden_dim": 8, "n_layers": 1, "n_heads": 2, "max_position_embeddings": 32}
    config = transformers.DistilBertConfig(
        vocab_size=len(words), id2label=LABELS, initializer_range=1.0, **sizes
    )
    transformers.DistilBertForSequenceClassification(config).save_pretrained(folder / "text")
    transformers.BertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained(
        folder / "text"
    )
    return str(folder / "text")
