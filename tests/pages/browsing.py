"""A page in real Chromium, worked as a person would work it."""

PHONE = {"width": 390, "height": 844}
LAPTOP = {"width": 1366, "height": 800}

_ON_SCREEN = """([x, y]) => {
    const point = new DOMPoint(x, y).matrixTransform(document.querySelector(".map .cloth").getScreenCTM());
    return [point.x, point.y];
}"""
_CENTRE = "element => { const { e, f } = element.getScreenCTM(); return [e, f]; }"
_A_FRAME_DRAWN = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Browsed:
    def __init__(self, context, link, touch):
        self.context = context
        self.page = context.new_page()
        self.panel = self.page.locator("#play")
        self._touch = touch
        self._errors = []
        self._excused = []
        self.page.on("console", lambda message: message.type == "error" and self._errors.append(message.text))
        self.page.on("pageerror", lambda error: self._errors.append(error.stack or error.message))
        self.page.goto(link)

    @property
    def errors(self):
        return [error for error in self._errors if not any(words in error for words in self._excused)]

    def expect_refusal(self, words="status of 400"):
        """Chromium logs every request that fails, however well the page deals with it."""
        self._excused.append(words)

    def piece(self, name):
        return self.page.locator(f'[data-piece="{name}"]')

    def on_screen(self, point_mm):
        self._wait_for_map()
        return self.page.evaluate(_ON_SCREEN, list(point_mm))

    def tap(self, name):
        """Taps a piece on the map, and picks it from the list if the map asks which."""
        self._wait_for_map()
        self._tap(*self.piece(name).evaluate(_CENTRE))
        if self.page.get_by_role("menu").is_visible():
            self.page.get_by_role("menuitem", name=name, exact=True).click()

    def tap_at(self, point_mm):
        self._tap(*self.on_screen(point_mm))

    def drag(self, from_mm, to_mm):
        start, end = self.on_screen(from_mm), self.on_screen(to_mm)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, *names):
        for name in names:
            self.button(name).click()

    def _wait_for_map(self):
        """It is fitted to its frame only as that is first drawn."""
        self.page.locator(".map .cloth").wait_for()
        self.page.evaluate(_A_FRAME_DRAWN)

    def _tap(self, x, y):
        (self.page.touchscreen.tap if self._touch else self.page.mouse.click)(x, y)
