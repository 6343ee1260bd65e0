"""Reading kubeconfig files by kubectl's rules. The Python client merges them wrongly, and drops fields."""

import base64
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import attrs
import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from giveway import InputError


def _beside_file(path: str, info: ValidationInfo) -> str:
    """Resolve a path from the folder of the kubeconfig that holds it."""
    return path and os.path.normpath(os.path.join((info.context or {}).get("folder", ""), path))


def _command(command: str, info: ValidationInfo) -> str:
    return _beside_file(command, info) if os.sep in command else command


def _from_base64(text: object) -> bytes:
    return base64.b64decode("".join(str(text).split()), validate=True)


def _one_line(text: str) -> str:
    if not text.strip().isprintable():
        raise ValueError("it holds a control character")
    return text.strip()


FilePath = Annotated[str, AfterValidator(_beside_file)]
Data = Annotated[bytes, BeforeValidator(_from_base64)]
HeaderText = Annotated[str, AfterValidator(_one_line)]


class _Section(BaseModel, alias_generator=lambda name: name.replace("_", "-"), defer_build=True):
    """A mapping in a kubeconfig. A key that is null counts as missing, and an unknown one is ignored."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: object) -> object:
        if isinstance(given, dict):
            return {key: value for key, value in given.items() if value is not None}
        return given


class _Extension(_Section):
    name: str = ""
    extension: Any = None


class Cluster(_Section):
    server: str = ""
    certificate_authority: FilePath = ""
    certificate_authority_data: Data = b""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    disable_compression: bool = False
    extensions: list[_Extension] = []

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.certificate_authority and self.certificate_authority_data:
            raise ValueError("give certificate-authority or certificate-authority-data, not both")
        if self.insecure_skip_tls_verify and (self.certificate_authority or self.certificate_authority_data):
            raise ValueError("give a certificate authority or insecure-skip-tls-verify, not both")
        return self

    def authority(self) -> bytes:
        """Return the certificates to trust, in PEM. With none, the system's are trusted."""
        return content(self.certificate_authority, self.certificate_authority_data)


class _Variable(_Section):
    name: str = Field(min_length=1)
    value: str = ""


class Exec(_Section):
    command: Annotated[str, AfterValidator(_command)] = Field(min_length=1)
    args: list[str] = []
    env: list[_Variable] = []
    api_version: str = Field(alias="apiVersion")
    install_hint: str = Field("", alias="installHint")
    provide_cluster_info: bool = Field(False, alias="provideClusterInfo")
    interactive_mode: Literal["", "Never", "IfAvailable", "Always"] = Field("", alias="interactiveMode")


class AuthProvider(_Section):
    name: str
    config: dict[str, str] = {}


class User(_Section):
    token: HeaderText = ""
    token_file: FilePath = Field("", alias="tokenFile")
    username: str = ""
    password: str = ""
    client_certificate: FilePath = ""
    client_certificate_data: Data = b""
    client_key: FilePath = ""
    client_key_data: Data = b""
    exec: Exec | None = None
    auth_provider: AuthProvider | None = None
    as_user: HeaderText = Field("", alias="as")
    as_uid: HeaderText = ""
    as_groups: list[HeaderText] = []
    as_user_extra: dict[str, list[HeaderText]] = {}

    @property
    def has_certificate(self) -> bool:
        return bool(self.client_certificate or self.client_certificate_data)

    @model_validator(mode="after")
    def _check(self) -> Self:
        rivals = {
            "a token or a username and password": (
                self.token or self.token_file,
                self.username or self.password,
            ),
            "client-certificate or client-certificate-data": (
                self.client_certificate,
                self.client_certificate_data,
            ),
            "client-key or client-key-data": (self.client_key, self.client_key_data),
            "exec or auth-provider": (self.exec, self.auth_provider),
        }
        for names, values in rivals.items():
            if all(values):
                raise ValueError(f"give {names}, not both")
        if self.has_certificate and not (self.client_key or self.client_key_data):
            raise ValueError("a client certificate needs client-key or client-key-data")
        if (self.as_uid or self.as_groups or self.as_user_extra) and not self.as_user:
            raise ValueError("as-uid, as-groups and as-user-extra need a user in `as`")
        return self


class _Context(_Section):
    cluster: str = ""
    user: str = ""


class _Entry(_Section, extra="allow"):
    """A named cluster, context or user. What it holds is checked only if it is chosen."""

    name: str = ""


class _File(_Section):
    kind: Literal["", "Config"] = ""
    api_version: Literal["", "v1"] = Field("", alias="apiVersion")
    current_context: str = ""
    clusters: list[_Entry] = []
    contexts: list[_Entry] = []
    users: list[_Entry] = []


class _Loader(yaml.SafeLoader):
    """Reads a date as text, as kubectl does."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _loader, node: node.value)

S = TypeVar("S", bound=_Section)


@attrs.frozen
class Target:
    """A cluster and the user to be there. `context` is the name of that pair, if a kubeconfig gave it."""

    cluster: Cluster
    user: User
    context: str = ""


def content(path: str, data: bytes) -> bytes:
    """Return what a kubeconfig gives either in a file or in place."""
    return Path(path).read_bytes() if path else data


def read_kubeconfig(paths: str, context: str | None) -> Target:
    """Return the target of a context, or of the current one, or raise `InputError`.

    Missing files are passed over. The first file to set the current context, or to define a name, wins.
    """
    named = dict.fromkeys(os.path.expanduser(path) for path in paths.split(os.pathsep) if path)
    files = {path: file for path in named if (file := _read(path)) is not None}
    if not files:
        raise InputError("cannot be read: No such file or directory", paths)
    if not any(file.model_fields_set for file in files.values()):
        raise InputError("the file is empty, or is not a kubeconfig", paths)
    name = context or next((file.current_context for file in files.values() if file.current_context), "")
    if not name:
        raise InputError("no current-context is set: give --context", paths)
    chosen = _find(files, "context", name, _Context)
    if chosen is None:
        raise InputError(f"there is no context {name!r}", paths)
    cluster = _find(files, "cluster", chosen.cluster, Cluster)
    if cluster is None:
        raise InputError(f"there is no cluster {chosen.cluster!r}, which the context {name!r} names", paths)
    return Target(cluster, _find(files, "user", chosen.user, User) or User.model_validate({}), name)


def _read(path: str) -> _File | None:
    """Return one file's content, or None if there is no such file."""
    try:
        file = _File.model_validate(_parse(Path(path).read_bytes()))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from error
    except yaml.MarkedYAMLError as error:  # its own message would quote the line, perhaps with a token
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"not valid YAML: {error.problem}", path + line) from None
    except ValidationError as error:
        raise InputError(f"not a kubeconfig: {first_fault(error)}", path) from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"cannot be decoded as text: {error.reason}", path) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid YAML: {error}", path) from error
    for kind in "clusters", "contexts", "users":
        seen = set()
        for entry in getattr(file, kind):
            if entry.name in seen:
                raise InputError(f"two {kind} are named {entry.name!r}", path)
            seen.add(entry.name)
    return file


def _parse(text: bytes) -> object:
    with suppress(ValueError):  # PyYAML cannot read JSON that is indented with tabs
        return json.loads(text)
    document = next(yaml.load_all(text, _Loader), None)
    return {} if document is None else document


def _find(files: dict[str, _File], kind: str, name: str, section: type[S]) -> S | None:
    """Return the first cluster, context or user of a name. Later ones add nothing to it."""
    for path, file in files.items():
        for entry in getattr(file, f"{kind}s"):
            if entry.name == name:
                folder = os.path.dirname(os.path.abspath(path))
                try:
                    return section.model_validate(entry.model_extra.get(kind, {}), context={"folder": folder})
                except ValidationError as error:
                    raise InputError(first_fault(error), f"{path}: {kind} {name!r}") from None
    return None


def first_fault(error: ValidationError) -> str:
    """Return the place and the cause of a fault, without the value, which may be a secret."""
    fault = error.errors()[0]
    cause = "expected a mapping" if fault["type"] == "model_type" else fault["msg"]
    place = ".".join(map(str, fault["loc"]))
    return f"{place}: " * bool(place) + cause.removeprefix("Value error, ")
