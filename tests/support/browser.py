"""Headless Chromium and Firefox. Browsers and drivers are taken from PATH, so Selenium downloads nothing."""

import os
import shutil

from selenium import webdriver

_CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
# These add to geckodriver's own, which switch off updates, telemetry and remote settings.
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,  # Tests name their servers by address.
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "extensions.systemAddon.update.enabled": False,
    "fission.autostart": False,  # Fewer processes to start.
}


class _Chromium(webdriver.Chrome):
    def take_errors(self):
        """The crashes of scripts since the last call, and what a content security policy blocked."""
        return [line for line in self.get_log("browser") if line["source"] != "network"]

    def set_viewport(self, size):
        metrics = size | {"deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


class _Firefox(webdriver.Firefox):
    def __init__(self, options, service):
        super().__init__(options, service)
        self._errors = []
        self.script.add_javascript_error_handler(lambda error: self._errors.append(error.text))

    def take_errors(self):
        errors, self._errors = self._errors, []
        return errors

    def set_viewport(self, size):
        self.browsing_context.set_viewport(context=self.current_window_handle, viewport=size)


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in _CHROMIUM_FLAGS:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return _Chromium(options, webdriver.ChromeService(_program("chromedriver")))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr")
    options.enable_bidi = True
    options.add_argument("--headless")
    for name, value in _FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    return _Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


def resize(browser, width, height=900):
    """A window cannot be as narrow as a phone, but its viewport can."""
    browser.set_viewport({"width": width, "height": height})


def _program(name):
    path = shutil.which(name)
    assert path, f"`{name}` is not on PATH. .ci/install-programs installs it."
    return path
