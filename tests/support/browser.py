"""Headless Chromium. The browser and its driver are taken from PATH, so Selenium downloads nothing."""

import os
import shutil

from selenium import webdriver

_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


def chromium():
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert browser, "Install Chromium, so that `chromium` is on PATH."
    assert driver, "Install Chromium's driver, so that `chromedriver` is on PATH."
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in _FLAGS:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def resize(browser, width, height=900):
    """A window cannot be as narrow as a phone, but its viewport can."""
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
