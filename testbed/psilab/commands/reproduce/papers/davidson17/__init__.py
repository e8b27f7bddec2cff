"""Davidson and Cid 2017: Tables 3 to 5, and the claims about them."""

from ..data import PaperData

DATA = PaperData(__name__)
