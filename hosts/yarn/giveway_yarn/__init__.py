"""Turn a YARN cluster's configuration files into a giveway policy."""

from giveway_yarn._caveats import caveats
from giveway_yarn._conf import Conf
from giveway_yarn._folder import read_conf

__all__ = ["Conf", "caveats", "read_conf"]
