"""How to reach a ResourceManager, and as whom."""

from pathlib import Path

import attrs


@attrs.frozen(kw_only=True)
class Access:
    """How to call a ResourceManager.

    Attributes:
        user: Who the caller says that it is, on a cluster without Kerberos.
        kerberos: Answer the server's challenge with the ticket that `kinit` got.
        ca_file: The authorities to trust for HTTPS, as PEM, in place of the public ones.
        timeout: Seconds that one reply may take.
        retries: How often to repeat a call after a stall, a broken connection or a busy server.
        concurrency: The most calls under way at once.
    """

    user: str | None = None
    kerberos: bool = False
    ca_file: Path | str | None = None
    timeout: float = attrs.field(default=30, validator=attrs.validators.gt(0))
    retries: int = attrs.field(default=2, validator=attrs.validators.ge(0))
    concurrency: int = attrs.field(default=4, validator=attrs.validators.ge(1))
