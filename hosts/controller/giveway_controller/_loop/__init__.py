"""The loop that leads, saves each plan and acts on it. Start reading at `host.py`."""
