"""Takes the manual's pictures again, on the demo room with the shipped models: `python -m docs.images.retake`.

It needs the `test` extra and chromium on the PATH.
"""

import io
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support import processes
from vantage3d import Grounder
from vantage3d.demo import DEMO_ROOM
from vantage3d.pictures.drawing import draw_answers

HERE = Path(__file__).parent


def save(image: Image.Image, name: str) -> None:
    image.convert("RGB").save(HERE / name, quality=86, subsampling=0, optimize=True)


def viewer() -> Image.Image:
    with processes.vantage3d(device="cpu") as server, sync_playwright() as playwright:
        flags = ["--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1360, "height": 810}, device_scale_factor=1.5)
        page.set_default_timeout(120_000)
        page.goto(server.url)
        page.get_by_label("Describe one object").fill("take the lamp by the window over to the desk")
        page.get_by_role("button", name="Ask", exact=True).click()
        page.mouse.move(0, 0)
        page.locator(".tag.chosen").wait_for()
        return Image.open(io.BytesIO(page.screenshot())).resize((1700, 1012), Image.Resampling.LANCZOS)


def picture() -> Image.Image:
    with Grounder(device="cpu") as grounder:
        scene = grounder.add_scene(DEMO_ROOM)
        answer = grounder.ground(scene, "the chair closest to the desk")
        return draw_answers(grounder.scenes.get(scene.scene_id).scene, [answer])


if __name__ == "__main__":
    save(viewer(), "viewer.jpg")
    save(picture(), "answer.jpg")
