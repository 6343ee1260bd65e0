"""What the hosts for live clusters share. It knows nothing of any one of them."""

__all__: list[str] = []
