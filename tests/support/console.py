"""The console as its user works it."""

import json

import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

PHONE = 360


class Console:
    def __init__(self, browser):
        self.browser = browser

    def open(self, server, address=""):
        """As in a new tab, with no token and no case."""
        self.browser.get(f"{server.url}/console.svg")
        self.browser.execute_script("sessionStorage.clear()")
        self.browser.get(f"{server.url}/#{address}")

    def turn_to(self, tab):
        self.find(f".tabs [href$='/{tab}']").click()
        self.find(f"#panel[data-tab='{tab}']")

    def until(self, condition):
        wait = WebDriverWait(self.browser, 60, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def read(self, look):
        """Looks again if the page is redrawn meanwhile."""
        return self.until(lambda: [look()])[0]

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return self.until(lambda: [found for found in self.all(selector) if found.is_displayed()])[0]

    def sees(self, selector, text):
        return self.until(lambda: text in self.find(selector).text)

    def field(self, feature):
        return self.find(f"[data-feature='{json.dumps(feature)}']")

    def fill(self, **values):
        for feature, value in values.items():
            field = self.field(feature)
            if field.tag_name == "select":
                field.send_keys(value)
            else:
                field.send_keys(Keys.CONTROL, "a")
                field.send_keys(Keys.DELETE, value)

    def value(self, feature):
        return self.field(feature).get_property("value")

    def paste(self, text):
        self.find("#open-paste").click()
        self.browser.execute_script("arguments[0].value = arguments[1]", self.find("#pasted"), text)
        self.find("#paste-dialog .primary").click()

    def answered(self):
        """Waits for the answer to the record as it stands."""
        self.find("#panel:not(.stale) #verdict > *")

    def cells(self, table):
        rows = "[...arguments[0].tBodies[0].rows]"
        script = f"return {rows}.map(row => [...row.cells].map(cell => cell.textContent))"
        return self.read(lambda: self.browser.execute_script(script, self.find(f"{table} table")))

    def in_sight(self, selector):
        script = """
            const {x, y, width, height} = arguments[0].getBoundingClientRect();
            return arguments[0].contains(document.elementFromPoint(x + width / 2, y + height / 2));"""
        return self.read(lambda: self.browser.execute_script(script, self.find(selector)))

    def as_on_paper(self):
        """Swaps the page's styles for the screen and for print, as no command of both browsers does."""
        self.browser.execute_script("""
            const swapped = {print: "all", screen: "not all"};
            for (const {media} of document.styleSheets[0].cssRules) {
                if (media) media.mediaText = swapped[media.mediaText] ?? media.mediaText;
            }""")

    def lit(self):
        ids = self.read(
            lambda: [own.get_attribute("data-id") for own in self.all("#model [data-id][aria-current]")]
        )
        return list(map(json.loads, ids))

    def enter(self, selector, text):
        field = self.find(selector)
        field.clear()
        field.send_keys(text, Keys.ENTER)

    def give_token(self, token):
        self.enter("#token", token)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(60):
            self.press(Keys.TAB)
            if self.all(f"{selector}:focus"):
                return
        pytest.fail(f"The Tab key never reaches {selector}.")

    def overflows(self, selector=":root"):
        script = "const box = document.querySelector(arguments[0]); return box.scrollWidth > box.clientWidth"
        return self.browser.execute_script(script, selector)
