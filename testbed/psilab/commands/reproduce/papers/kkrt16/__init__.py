"""Kolesnikov, Kumaresan, Rosulek and Trieu 2016: Tables 1 to 5, and the claims about them."""

from ..data import PaperData

DATA = PaperData(__name__)
