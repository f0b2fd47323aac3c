"""Telling an error in the user's model from one of ours, and wording it in one line."""

import traceback
from pathlib import Path

_NOTE = "The model raised this, at "


def blame_model(error: Exception) -> None:
    """Note where it was raised, unless that is in an adapter of ours, whose messages say enough."""
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    if not frame.f_globals.get("__name__", "").startswith("activexai."):
        error.add_note(f"{_NOTE}{Path(frame.f_code.co_filename).name}, line {line}")


def models_fault(error: BaseException) -> str | None:
    """What the model raised and where, if it was the model."""
    if not (notes := [note for note in getattr(error, "__notes__", ()) if note.startswith(_NOTE)]):
        return None
    said = f": {error}" if str(error) else ""
    return f"the model raised {type(error).__name__} at {notes[0].removeprefix(_NOTE)}{said}"
