"""Whether a plane separates the classes, with a certificate either way."""

from rosenblatt.separation.result import Separability, Witness
from rosenblatt.separation.verdict import separability

__all__ = ["Separability", "Witness", "separability"]
