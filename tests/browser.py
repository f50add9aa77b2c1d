"""A page as Chromium lays it out."""

import json
import os
import re
import shutil
import subprocess

import pytest

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")


def probed(path, expression, folder):
    """What a laptop and a phone show. `found` is a JavaScript expression's value for `page`."""
    # A headless window cannot be as narrow as a phone, but a frame can.
    frames = "".join(
        f'<iframe width={width} height=800 src="{path.as_uri()}"></iframe>' for width in (1366, 360)
    )
    (folder / "probe.html").write_text(f"""{frames}<script>onload = () => {{
        const seen = [...document.querySelectorAll("iframe")].map(frame => {{
            const page = frame.contentDocument, root = page.documentElement;
            page.querySelector("details").open = true;
            return {{
                overflow: root.scrollWidth - root.clientWidth,
                scripts: page.scripts.length,
                found: {expression},
            }};
        }});
        document.body.textContent = JSON.stringify(seen);
    }}</script>""")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    )
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " --no-sandbox"
    profile, probe = f"--user-data-dir={folder / 'profile'}", (folder / "probe.html").as_uri()
    command = ["chromium", *flags.split(), profile, probe]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    return json.loads(re.search(r"<body>(\[.*\])", dom)[1])
