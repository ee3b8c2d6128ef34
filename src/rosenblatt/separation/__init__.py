"""Whether a plane separates the classes, with a certificate either way."""

from .result import Separability, Witness
from .verdict import separability

__all__ = ["Separability", "Witness", "separability"]
