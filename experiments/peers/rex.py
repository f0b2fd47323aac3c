"""ReX, with its defaults, on some images."""

import sys
import time

import joblib
import torch
from rex_xai.lib import ReX

job = joblib.load(sys.argv[1])
network, batches, answers = torch.export.load(job["network"]).module(), [], []


def model(batch):
    batches.append(len(batch))
    return network(batch)


for path, pixels in zip(job["paths"], job["pixels"], strict=True):
    batches.clear()
    started = time.perf_counter()
    rex = ReX(model, ("N", 3, 224, 224), "cpu", "RGB")
    rex.args.seed, rex.args.progress_bar, rex.args.gpu = 0, False, False
    rex.set_rgb_image(path)
    rex.set_transformed_data(torch.tensor(pixels))
    rex.set_target().calculate_responsibility().extract_sufficient_explanation()
    share = float(rex.explanation.sufficiency_mask.float().mean())
    answers.append({"calls": sum(batches), "seconds": time.perf_counter() - started, "share": share})
joblib.dump(answers, sys.argv[1])
