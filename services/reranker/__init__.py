"""The reranker: how well each candidate matches the song."""
