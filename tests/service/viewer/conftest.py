import io
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.support import processes
from vantage3d.pictures.style import ANSWER

PATIENCE_MS = 90_000
_NEXT_FRAME = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Viewer:
    """The page as a user has it, with a record of its errors and requests."""

    def __init__(self, page, url):
        self.page, self.url, self.errors, self.hosts = page, url, [], set()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(error.message))
        page.on("request", lambda request: self.hosts.add(urlsplit(request.url).netloc))
        page.goto(url)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def wait_for(self, caption):
        expect(self.page.locator("#caption")).to_contain_text(caption)
        expect(self.page.locator("#busy")).to_be_hidden()

    def open(self, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.button("Open a scan…").click()
        chooser.value.set_files(paths)

    def read_again(self, button="Read the scan again", **options):
        if not self.page.locator("select[name=up]").is_visible():
            self.page.get_by_text("Up and units").click()
        for name, value in options.items():
            self.page.locator(f"select[name={name}]").select_option(value)
        self.button(button).click()

    def ask(self, utterance, button="Ask"):
        """The body of the answer, once it is shown."""
        self.page.get_by_label("Describe one object").fill(utterance)
        answer = self.answered(self.button(button).click)
        expect(self.page.locator("#reading")).to_have_text(utterance)
        return answer

    def answered(self, act):
        with self.page.expect_response(lambda reply: reply.url.endswith("/ground") and reply.ok) as reply:
            act()
        answer = reply.value.json()
        expect(self.page.locator("#answer")).to_be_visible()
        expect(self.page.locator("#numbers dd").first).to_have_text(str(answer["object_id"]))
        return answer

    def click_tag(self, text):
        """On the room, where a name floats."""
        self.page.evaluate(_NEXT_FRAME)
        box = self.page.locator(".tag:visible", has_text=text).first.bounding_box()
        self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def press(self, key, times):
        """Key presses on the room, all within one frame, which spares a machine with no GPU the frames between."""
        self.page.locator("#canvas").evaluate(
            "(canvas, [key, times]) => { while (times--) canvas.dispatchEvent(new KeyboardEvent('keydown', {key})) }",
            [key, times],
        )

    def pixels(self):
        """What WebGL drew, without the names and buttons over it."""
        fade = "(parts, opacity) => parts.forEach((part) => (part.style.opacity = opacity))"
        over = self.page.locator("#stage > :not(canvas)")
        over.evaluate_all(fade, "0")
        self.page.evaluate(_NEXT_FRAME)
        shot = self.page.screenshot(clip=self.page.locator("#canvas").bounding_box())
        over.evaluate_all(fade, "")
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).astype(int)

    def box_at(self):
        """Where the answer's box is drawn, from 0 at the left to 1 at the right; `None` where there is none."""
        amber = np.abs(self.pixels() - ANSWER).max(axis=2) <= 4
        return amber.nonzero()[1].mean() / amber.shape[1] if amber.sum() > 40 else None


@pytest.fixture(scope="module")
def server():
    with processes.vantage3d(device="cpu") as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])


@pytest.fixture
def visit(browser):
    """Opens the viewer. Afterwards it must have asked no other host, and logged no error but the refusals named."""
    viewers = []
    with ExitStack() as contexts:

        def open_page(url, *, refusals=(), width=960, height=600, reduced_motion="reduce"):
            context = browser.new_context(viewport={"width": width, "height": height}, reduced_motion=reduced_motion)
            contexts.enter_context(context).grant_permissions(["clipboard-read"])
            viewers.append((Viewer(context.new_page(), url), refusals))
            return viewers[-1][0]

        yield open_page
    for viewer, refusals in viewers:
        assert viewer.hosts == {urlsplit(viewer.url).netloc}
        assert [error for error in viewer.errors if not any(f"status of {code}" in error for code in refusals)] == []
