"""Keeping small matrix products on one thread, where a pool's waiting costs more than its work."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def single_threaded(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    @wraps(function)
    def limited(*arguments: Arguments.args, **options: Arguments.kwargs) -> Returned:
        with _controller().limit(limits=1, user_api="blas"):
            return function(*arguments, **options)

    return limited
