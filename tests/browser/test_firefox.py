"""A drag and a typed row in Firefox, which Playwright cannot drive as the system installs it."""

import os
import shutil

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import ddwidgets as dd

from .lab import Server, free_port, until

OFFLINE = {"network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False}


@pytest.fixture
def firefox(tmp_path):
    found = shutil.which("firefox-esr") or shutil.which("firefox")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No Firefox. Install your system's.")
    browser = Marionette(bin=found, port=free_port(), headless=True, prefs=OFFLINE, gecko_log=str(tmp_path / "gecko"))
    browser.start_session()
    browser.timeout.implicit = 90
    yield browser
    browser.cleanup()


@pytest.mark.long
def test_a_drag_and_a_typed_row(firefox, tmp_path):
    def readout():
        return firefox.execute_script("return document.querySelector('.dd-values b').textContent")

    with Server(tmp_path).running("ddwidgets", "app") as server:
        firefox.set_window_rect(width=1366, height=900)
        firefox.navigate(server.url)
        firefox.find_element("css selector", ".svg-figure path.line")
        track, before = firefox.find_element("css selector", ".dd-track"), readout()
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=track).pointer_down().pointer_move(0, 20, 200, track).pointer_up().perform()
        until(lambda: readout() != before)

        firefox.find_element("css selector", ".dd-bars .dd-cell").click()
        typed = Keys.TAB.join(["40%", "25%", "1/5", "0.15"]) + Keys.ENTER
        firefox.actions.sequence("key", "keyboard").send_keys(typed).perform()
        problem = dd.preset("three sensors")
        right = dd.f_alpha(problem, distributions=[[0.4, 0.25, 0.2, 0.15], problem.distributions[1]])
        until(lambda: readout() == f"{right:.6g}")
