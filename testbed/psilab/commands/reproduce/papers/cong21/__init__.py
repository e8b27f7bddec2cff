"""Cong et al. 2021: Tables 1 to 6, and the claims about them."""

from ..data import PaperData

DATA = PaperData(__name__)
