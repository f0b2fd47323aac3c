"""What it takes to repeat an answer. It holds no path, address or data, since reports get sent on."""

import platform
import re
import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])

_LIBRARIES = ("numpy", "pandas", "sklearn", "xgboost", "lightgbm", "torch", "transformers", "networkx")
_SHORT_LIST = 12


def versions() -> dict[str, str]:
    loaded = {name: str(sys.modules[name].__version__) for name in _LIBRARIES if name in sys.modules}
    return {"activexai": _own_version(), "Python": platform.python_version(), **loaded}


def brief(value: Any) -> str:
    """A plain value as it would be typed, and anything else by its kind."""
    if value is None or isinstance(value, bool | int | float | str):
        return repr(without_places(value) if isinstance(value, str) else value)
    if isinstance(value, list | tuple) and len(value) <= _SHORT_LIST:
        return f"[{', '.join(map(brief, value))}]"
    if isinstance(value, dict) and len(value) <= _SHORT_LIST:
        return "{" + ", ".join(f"{brief(key)}: {brief(item)}" for key, item in value.items()) + "}"
    return f"<{type(value).__name__}>"


def without_places(text: str) -> str:
    """With only the names of files, and no addresses."""
    return re.sub(
        r"(?<![\w/\\])(?:[A-Za-z]:|~|\.\.?)?(?:[/\\][^/\\'\"\n:]+)+[/\\]",
        "",
        re.sub(r"\w+://\S+", "the endpoint", text),
    )


def recorded(question: Method) -> Method:
    """An explainer's questions share their calls and random numbers, so an answer depends on the earlier ones."""

    @wraps(question)
    def ask(explainer: Any, *arguments: Any, **options: Any) -> Any:
        given = [*map(brief, arguments), *(f"{name}={brief(value)}" for name, value in options.items())]
        explainer._inquiry.questions.append(f"{question.__name__}({', '.join(given)})")
        return question(explainer, *arguments, **options)

    return cast(Method, ask)


@cache
def _own_version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("activexai")
    except PackageNotFoundError:
        return "not installed"
