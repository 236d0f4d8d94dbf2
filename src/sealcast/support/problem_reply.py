"""The body of a refusal. It stands apart from the servers' side, so that clients import no web framework."""

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from sealcast.support.models import Model


class ProblemReply(Model):
    """A refusal, as in RFC 9457."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        json_schema_serialization_defaults_required=True,
    )

    type: str = "about:blank"
    title: str = ""
    status: int = 0
    detail: str = ""
    code: str
    send_it_yourself: bool = False
