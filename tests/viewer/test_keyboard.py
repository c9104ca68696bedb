"""The page without a pointer."""

from playwright.sync_api import expect


def picked(page):
    return page.picked.get_attribute("data-node") or page.picked.get_attribute("data-group")


def tab_to(page, name):
    for _ in range(60):
        page.keyboard.press("Tab")
        focused = page.locator(":focus")
        if focused.count() and name in (focused.get_attribute("aria-label"), focused.inner_text()):
            expect(focused).not_to_have_css("outline-style", "none")
            return
    raise AssertionError(f"Tab never reaches {name}")


def test_arrows_follow_edges_and_enter_and_escape_open_and_leave(view, towers):
    page, path = view(towers), []

    for key in [
        "ArrowDown",
        "ArrowDown",
        "ArrowDown",
        "Enter",
        "ArrowDown",
        "Enter",
        "ArrowDown",
        "ArrowDown",
    ]:
        page.press(key)
        path.append(picked(page))
    for key in ("Escape", "Escape", "ArrowUp", "ArrowUp", "ArrowRight"):
        page.press(key)
        path.append(picked(page))

    assert path == [
        *("input:x", "block.0", "block.1", "block.1", "block.1/mix", "block.1/mix"),
        *("/block.1/mix/MatMul", "/block.1/mix/Relu"),
        *("block.1/mix", "block.1", "block.0", "input:x", "input:side"),
    ]


def test_the_camera_follows_the_selection(view, example):
    page = view(example)

    page.press(*["ArrowDown"] * 30)

    assert picked(page) == "output:probabilities"
    expect(page.picked).to_be_in_viewport(ratio=1)
    page.press("Control+k")
    expect(page.picked).to_be_in_viewport(ratio=1)


def test_from_the_welcome_to_a_tensors_values(view):
    page = view()

    tab_to(page, "Open the example")
    page.press("Enter")
    page.shows("classifier").press("/")
    page.keyboard.type("gemm")
    page.press("ArrowDown", "PageUp", "Enter")
    expect(page.picked).to_have_attribute("data-node", "/head/Gemm")
    page.press("Enter")
    tab_to(page, "head.weight")
    page.press("Enter")
    tab_to(page, "Next columns")
    page.press("Enter")

    expect(page.get_by_role("columnheader").first).to_have_text("16")
    expect(page.get_by_role("button", name="Next columns")).to_be_focused()


def test_menus_tabs_and_the_divider(view, example):
    page = view(example)

    tab_to(page, "View")
    page.press("Enter", "ArrowDown", "Space", "Escape")
    expect(page.node("/stem/conv/Conv")).not_to_contain_text("float32")
    tab_to(page, "Panel width")
    page.press("ArrowLeft")
    assert page.panel.bounding_box()["width"] == 384
    tab_to(page, "Weights")
    page.press("Enter")
    expect(page.get_by_role("table", name="Weights")).to_be_visible()


def test_the_list_of_keys(view, example):
    page = view(example)

    page.press("?")

    expect(page.get_by_role("dialog")).to_contain_text("Trace upstream")
    expect(page.get_by_role("dialog")).to_contain_text("netglass 0.")
    page.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
