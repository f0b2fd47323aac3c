import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/api.md",
        "docs/proofs.md",
        "docs/tables.md",
        "docs/vocabularies.md",
        "docs/models.md",
        "docs/scale.md",
        "docs/faults.md",
        "docs/audits.md",
        "docs/lens.md",
    ],
)
def test_examples_run_and_print_what_their_comments_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL))
    exec(code, {})
    printed = capsys.readouterr().out
    promised = re.findall(r"^print\(explainer.*  # (.*?)(?: \.\.\.)?$", code, re.MULTILINE)
    assert promised
    assert all(text in printed for text in promised)
