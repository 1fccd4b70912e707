"""Tune and check relevance on Elasticsearch and OpenSearch.

Names load on first use, so that `--help` and the pytest plugin start at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
