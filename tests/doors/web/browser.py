"""Headless Chromium."""

import os

from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.rigs.outside import eventually, program

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --hide-scrollbars"
)


class Browser(webdriver.Chrome):
    def __init__(self, *flags):
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in [*FLAGS.split(), *flags] + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        super().__init__(options, webdriver.ChromeService(program("chromedriver")))

    def emulate(self, width, height, scheme="light", scale=1):
        screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": width < 600}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", media)

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        """Waits for it, since a click returns before the next page is there."""
        return eventually(lambda: self.all(selector))[0]

    def log_in(self, served):
        self.get(f"{served.url}/login?key={served.new_key()}")
        self.one("button").click()
        self.one(".figures")
