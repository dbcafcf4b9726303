"""The experts, the reranker, the router, and the services that expose them."""
