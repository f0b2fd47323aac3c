"""Models that can be read, and the provers that use them."""

from activexai.whitebox.encoding import Encoding

__all__ = ["Encoding"]
