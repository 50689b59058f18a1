"""A toolkit's settings: the fields of its form, its buttons, and where the values are kept."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, SecretStr, ValidationError

from engine.errors import ChainringError, ToolError
from engine.execution.addresses import host_of
from engine.jsonfile import editing_json, read_json
from engine.paths import home
from engine.secrets import delete_secret, get_secret, set_secret

Method = TypeVar("Method", bound=Callable[..., str])


def _web_address(text: str) -> str:
    address = text.strip().rstrip("/")
    address = address if "://" in address or not address else f"https://{address}"
    if address and not (address.startswith(("http://", "https://")) and host_of(address)):
        raise ValueError("it must be an http or https address")
    return address


def _encrypted(address: str) -> str:
    if address.startswith("http://"):
        raise ValueError("it must start with https://, since secrets are sent to it")
    return address


WebAddress = Annotated[str, AfterValidator(_web_address)]
SecureAddress = Annotated[WebAddress, AfterValidator(_encrypted)]


def action(label: str) -> Callable[[Method], Method]:
    """Make a method a button of the form. It may block, and returns a sentence for the user."""

    def mark(method: Method) -> Method:
        vars(method)["action_label"] = label
        return method

    return mark


class ToolkitSettings(BaseModel):
    """Give every field a default, a title and a description. `SecretStr` fields are kept in the keyring."""

    model_config = ConfigDict(validate_assignment=True, hide_input_in_errors=True, defer_build=True)

    section: ClassVar[str] = ""  # the name to store under; the module's by default
    required: ClassVar[tuple[str, ...]] = ()  # the fields without which the toolkit is not set up

    @classmethod
    def load(cls) -> Self:
        secrets = {name: get_secret(cls.secret_key(name)) or "" for name in cls._secret_fields()}
        return cls.checked(read_json(_path()).get(cls._section(), {}) | secrets)

    @classmethod
    def checked(cls, values: dict[str, Any]) -> Self:
        """Settings from a form's values, or an error that names the wrong field."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            name = cls._title(str(problem["loc"][0])) if problem["loc"] else "A setting"
            reason = problem["msg"].removeprefix("Value error, ")
            raise ChainringError(f"{name}: {reason}. Correct it in the toolkit's settings or in {_path()}.") from None

    @classmethod
    def ready(cls) -> Self:
        """For use inside a tool: the saved settings, if they are complete."""
        settings = cls.load()
        if needs := settings.missing():
            raise ToolError(f"This toolkit is not set up. {needs}")
        return settings

    def save(self) -> None:
        for name in self._secret_fields():
            key, value = self.secret_key(name), getattr(self, name).get_secret_value()
            if not value:
                delete_secret(key)
            elif value != get_secret(key):
                set_secret(key, value)
        with editing_json(_path()) as stored:
            stored[self._section()] = self.model_dump(mode="json", exclude=set(self._secret_fields()))

    def missing(self) -> str:
        """What the toolkit still needs, as a sentence; empty once it is set up."""
        titles = [self._title(name) for name in self.required if not getattr(self, name)]
        return f"Fill in its settings: {', '.join(titles)}." if titles else ""

    def actions(self) -> dict[str, Callable[[], str]]:
        """The form's buttons, by label."""
        members = {name: member for base in reversed(type(self).__mro__) for name, member in vars(base).items()}
        return {
            member.action_label: getattr(self, name)
            for name, member in members.items()
            if callable(member) and "action_label" in getattr(member, "__dict__", ())
        }

    @classmethod
    def secret_key(cls, name: str) -> str:
        return f"{cls._section()}.{name}"

    @classmethod
    def _section(cls) -> str:
        return cls.section or cls.__module__.rpartition(".")[2]

    @classmethod
    def _title(cls, name: str) -> str:
        return cls.model_fields[name].title or name

    @classmethod
    def _secret_fields(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if field.annotation is SecretStr]


def _path() -> Path:
    return home() / "toolkit-settings.json"
