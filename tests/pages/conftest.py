import shutil

import pytest
from selenium import webdriver

_PREFERS_DARK = "layout.css.prefers-color-scheme.content-override"  # 0 is dark, and 1 light


def _found(*programs):
    return next(filter(None, map(shutil.which, programs)), None) or pytest.fail(f"{programs[0]} is not on the PATH")


def _chromium(is_dark):
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = _found("chromium", "chromium-browser", "google-chrome"), True
    for flag in (
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(flag)
    driver = webdriver.Chrome(options, webdriver.ChromeService(_found("chromedriver")))
    scheme = {"name": "prefers-color-scheme", "value": "dark" if is_dark else "light"}
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
    return driver


def _firefox(is_dark):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = _found("firefox", "firefox-esr"), True
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference(_PREFERS_DARK, int(not is_dark))
    return webdriver.Firefox(options, webdriver.FirefoxService(_found("geckodriver")))


@pytest.fixture(
    scope="session",
    params=[(_chromium, 1280, False), (_chromium, 390, True), (_firefox, 1280, True), (_firefox, 390, False)],
    ids=["chromium-wide-light", "chromium-phone-dark", "firefox-wide-dark", "firefox-phone-light"],
)
def browser(request):
    """It can look up no host, so a page that works in it works offline."""
    start, width, is_dark = request.param
    with start(is_dark) as driver:
        driver.browsing_context.set_viewport(driver.current_window_handle, {"width": width, "height": 800})
        driver.width, driver.is_dark = width, is_dark
        yield driver
