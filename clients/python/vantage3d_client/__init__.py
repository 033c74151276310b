"""The Python client of a vantage3d server."""

from vantage3d_client.answers import Answer, Box, Candidate, Frame, Models, SceneObject, Viewpoint, ViewScore
from vantage3d_client.client import AsyncClient, AsyncScene, Client, Scene
from vantage3d_client.errors import (
    ApiError,
    ConnectionFailed,
    DeadlineExceeded,
    InvalidInput,
    NotFound,
    Overloaded,
    TimedOut,
    TooLarge,
    Unauthorized,
    Unavailable,
    UnknownFormat,
    VantageError,
)

__all__ = [
    "Answer",
    "ApiError",
    "AsyncClient",
    "AsyncScene",
    "Box",
    "Candidate",
    "Client",
    "ConnectionFailed",
    "DeadlineExceeded",
    "Frame",
    "InvalidInput",
    "Models",
    "NotFound",
    "Overloaded",
    "Scene",
    "SceneObject",
    "TimedOut",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
    "UnknownFormat",
    "VantageError",
    "ViewScore",
    "Viewpoint",
]
