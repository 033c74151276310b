"""One JSON object a line, on stderr. No key, cloud, utterance or scene id is ever logged."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def where_raised(error: BaseException) -> dict[str, object]:
    """An exception's type and stack. Its message is left out, because it may quote the caller's input."""
    frames = traceback.extract_tb(error.__traceback__)
    stack = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
    return {"exception": type(error).__name__, "stack": stack}


class JsonFormatter(logging.Formatter):
    """A record's `extra={"fields": ...}` become keys of its line."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        }
        if (current := request_id.get()) is not None:
            line["request_id"] = current
        if record.exc_info and record.exc_info[1]:
            line |= where_raised(record.exc_info[1])
        return json.dumps(line | getattr(record, "fields", {}))


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("httpx2").setLevel(logging.WARNING)  # it quotes the LLM's URL
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes bodies
