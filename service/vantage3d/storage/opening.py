"""The storage that the settings ask for."""

from vantage3d.settings import Settings
from vantage3d.storage.expansions import ExpansionCache
from vantage3d.storage.scenes import SceneStore


def open_storage(settings: Settings) -> tuple[SceneStore, ExpansionCache]:
    if settings.redis_url is None:
        return SceneStore(settings), ExpansionCache(None)
    # Only now, because importing redis takes a tenth of a second.
    from vantage3d.storage.redis_link import RedisLink
    from vantage3d.storage.shared_scenes import SharedSceneStore

    link = RedisLink(settings.redis_url.get_secret_value(), settings.redis_timeout_s)
    return SharedSceneStore(link, settings), ExpansionCache(link)
