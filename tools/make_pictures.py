"""Make the README's pictures from the demo song: python tools/make_pictures.py

Needs the `dev` extra, Chromium and pdftoppm.
"""

import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright

import pianofi

ROOT = Path(__file__).parents[1]
PICTURES, WIDTH, HEIGHT = ROOT / "docs" / "pictures", 900, 720

PICTURES.mkdir(exist_ok=True)
cover = pianofi.cover(ROOT / "examples" / "ode-to-joy.opus", formats="pdf,html")
crop = ["-scale-to-x", str(WIDTH), "-scale-to-y", "-1", "-H", str(HEIGHT)]
subprocess.run(
    ["pdftoppm", "-png", "-gray", "-singlefile", *crop, "-", PICTURES / "sheet"], input=cover.files["pdf"], check=True
)
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]
    )
    page = browser.new_context(viewport={"width": WIDTH, "height": HEIGHT}, offline=True).new_page()
    page.set_content(cover.files["html"].decode())
    page.fill("#seek", "10.5")
    page.click("h1")
    page.screenshot(path=PICTURES / "page.png")
