"""The host's logger."""

import logging

log = logging.getLogger("giveway_kubernetes")
