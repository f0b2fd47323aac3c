"""Text files, in the encoding that their first bytes or the user give."""

import json
import os
from pathlib import Path

from activexai.logic.limits import TEXT_BYTES


def read_text(path: str | os.PathLike[str], encoding: str | None = None, *, errors: str = "strict") -> str:
    """`encoding` is for a file without a byte-order mark: nothing in one tells Windows code pages apart."""
    TEXT_BYTES.check(os.stat(path).st_size, path)
    content = Path(path).read_bytes()
    encoding = marked if (marked := json.detect_encoding(content)) != "utf-8" else encoding or marked
    try:
        return content.decode(encoding, errors)
    except LookupError:
        raise ValueError(f"there is no text encoding called {encoding!r}") from None
    except UnicodeDecodeError as error:
        if b"\0" in content:
            raise ValueError(f"{path} is not a text file; save it as CSV or plain text, in UTF-8") from None
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path}, line {line}: not {encoding.upper()} text. Save it as UTF-8, "
            "or give its encoding, such as --encoding cp1252 for Windows in western languages"
        ) from None
