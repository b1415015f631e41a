"""What a player does in any book."""

from playwright.sync_api import expect

from tests.server.running import eventually


def shoot_the_best_target(phone):
    """From a piece's list of targets. Gives the target's name."""
    best = phone.panel.locator('.list[aria-busy="false"] .item').first
    best.click()
    name = phone.panel.locator(".party").nth(1).inner_text()
    play_out(phone)
    return name


def play_out(phone):
    """Declares, has the dice rolled, takes the first answer to what only a player can say, and applies."""
    phone.press("Declare")
    ready = phone.panel.locator(".play-foot .primary:enabled, .keys > button:enabled").filter(has_not_text="Declare")
    while True:
        expect(ready.first).to_be_visible()
        if phone.button("Apply").is_visible():
            break
        with phone.page.expect_response("**/actions/*"):
            (phone.button("Roll for me") if phone.button("Roll for me").is_visible() else ready.first).click()
    phone.press("Apply")
    expect(phone.button("Apply")).to_be_hidden()
    if phone.button("Done").is_visible():
        phone.press("Done")


def play_to_the_next_turn(phone, table):
    phone.press("Menu")
    while table.referee.state["turn"] == 1:
        following = table.referee.state["next_turn"]
        words = ", ".join(filter(None, [f"turn {following['turn']}", following["side"], following["phase"]]))
        phone.press(f"Next: {words}")
        eventually(lambda before=following: table.referee.state["next_turn"] != before)
    expect(phone.page.locator("#bar")).to_contain_text("Turn 2")
