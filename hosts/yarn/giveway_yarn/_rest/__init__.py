"""A cluster's state, from the REST API of its ResourceManager."""
