"""Real Chromium, and real JupyterLab started by `routerlib lab`."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync"
)
IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"


def command(page, name):
    """Give JupyterLab a command, and wait until the kernel is idle again."""
    page.evaluate(f"jupyterapp.commands.execute('{name}').then(() => null)")
    page.wait_for_function(IDLE)


def run_all(page):
    command(page, "notebook:run-all-cells")


def save_notebook(page):
    page.wait_for_function(IDLE)
    command(page, "docmanager:save")


@contextmanager
def chromium(**options):
    """A page at laptop width. Requests that would leave this machine are stopped and listed in `page.outside`."""
    if CHROMIUM is None:
        pytest.skip("there is no Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS.split())
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 800}} | options)
        page = context.new_page()
        context.set_default_timeout(90_000)
        page.outside, page.errors = [], []
        page.on("pageerror", lambda error: page.errors.append(error))

        def stop(route):
            page.outside.append(route.request.url)
            route.abort()

        context.route(lambda url: not url.startswith(("http://127.0.0.1", "file:", "data:", "blob:")), stop)
        yield page
        browser.close()


@contextmanager
def lab(folder, *data, theme="JupyterLab Light", python=sys.executable):
    """Start the lab in `folder`, on `data`. Yields a function that opens a notebook in a page and runs its cells."""
    settings = folder / "jupyter/lab/user-settings/@jupyterlab"
    for name, values in {
        "apputils-extension/notification": {"fetchNews": "false"},
        "apputils-extension/themes": {"theme": theme},
        "notebook-extension/tracker": {"windowingMode": "none"},
    }.items():
        (settings / name).parent.mkdir(parents=True, exist_ok=True)
        (settings / f"{name}.jupyterlab-settings").write_text(json.dumps(values))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = (
        f"--no-browser --ip=127.0.0.1 --port={port} --ServerApp.port_retries=0 --IdentityProvider.token=test "
        "--expose-app-in-browser --LabApp.news_url=None --LabApp.extension_manager=readonly "
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    )
    own = {f"JUPYTER_{kind}_DIR": str(folder / "jupyter") for kind in ("CONFIG", "DATA", "RUNTIME")}
    with (folder / "lab.log").open("w") as log:
        server = subprocess.Popen(
            [python, "-m", "routerlib", "lab", *data, *options.split()],
            cwd=folder,
            env=os.environ | own,
            stderr=log,
        )

    def run(page, notebook):
        page.goto(f"http://127.0.0.1:{port}/lab/workspaces/w{notebook[:2]}/tree/{notebook}?token=test&reset")
        page.wait_for_function(IDLE)
        run_all(page)

    try:
        deadline = time.monotonic() + 90
        while f":{port}/" not in (folder / "lab.log").read_text():
            assert server.poll() is None and time.monotonic() < deadline, (folder / "lab.log").read_text()
            time.sleep(0.2)
        yield run
    finally:
        server.terminate()
        server.wait(60)
