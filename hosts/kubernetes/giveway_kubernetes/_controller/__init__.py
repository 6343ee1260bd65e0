"""Kubernetes as a host of the shared loop, and its actions carried out or rehearsed."""
