"""The page in a browser's tab, as a user works it."""

from playwright.sync_api import expect

from tests.support.services import wait_until

expect.set_options(timeout=60_000)  # it only ends a test that would hang

_MIDDLE_OF_WORD = """([pane, word]) => {
    const sentences = [...document.querySelectorAll(`${pane} .sentence`)];
    const sentence = sentences.find((each) => each.textContent.includes(word));
    const [range, start] = [new Range(), sentence.textContent.indexOf(word)];
    range.setStart(sentence.firstChild, start);
    range.setEnd(sentence.firstChild, start + word.length);
    const { x, y, width, height } = range.getClientRects()[0];
    return [x + width / 2, y + height / 2];
}"""


class Tab:
    def __init__(self, page):
        self.page = page
        self.source = page.get_by_label("Text to translate")
        self.target = page.locator("#target")
        self.copy = page.locator("#copy")
        self.failure = page.get_by_role("alert")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def choose(self, source, target):
        self.page.get_by_label("Translate from").select_option(source)
        self.page.get_by_label("Translate into").select_option(target)

    def translate(self, text):
        self.source.fill(text)
        return self.translation()

    def translation(self):
        expect(self.copy).to_be_enabled()
        return self.target.text_content()

    def copy_text(self):
        self.page.evaluate("navigator.clipboard.writeText('')")
        self.copy.click()
        return wait_until(lambda: self.page.evaluate("navigator.clipboard.readText()"))

    def open_view(self, name):
        self.page.get_by_role("link", name=name).click()
        expect(self.page.get_by_role("link", name=name)).to_have_attribute("aria-current", "page")

    def point_at(self, pane, word):
        self.page.mouse.move(*self.page.evaluate(_MIDDLE_OF_WORD, [pane, word]))

    def click_on(self, word):
        self.page.mouse.click(*self.page.evaluate(_MIDDLE_OF_WORD, ["#target", word]))

    def lit_words(self):
        return self.page.evaluate("[...CSS.highlights.get('aligned')].map(String)")

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=f"Download {name}").click()
        assert started.value.suggested_filename == name
        return started.value.path().read_bytes()

    def add_file(self, name, text, encoding="utf-8"):
        expect(self.button("Choose files")).to_be_enabled()
        file = {"name": name, "mimeType": "text/plain", "buffer": text.encode(encoding)}
        self.page.set_input_files("#file-input", file)

    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
