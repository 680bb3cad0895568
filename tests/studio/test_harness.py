"""The checks that every browser test relies on can fail."""

import pytest

from .pages import sticks_out


def test_errors_violations_and_other_origins_are_noticed(page, faults):
    page.set_content("""<script>console.error("logged"); throw new Error("thrown")</script>""")
    page.route("**/a.png", lambda route: route.abort())
    with page.expect_event("requestfailed"):
        page.set_content('<img src="http://127.0.0.1:1/a.png">')
    with page.expect_console_message(lambda message: message.text.startswith("CSP")):
        page.goto("""data:text/html,<meta http-equiv="Content-Security-Policy" content="style-src 'none'"><style>""")
    found = "\n".join(faults.unexpected())
    for fault in ["console: logged", "uncaught: thrown", "another origin: http://127.0.0.1:1/a.png", "CSP: style-src"]:
        assert fault in found
    faults.allow("")


def test_axe_notices_a_button_with_no_name(page, axe):
    page.set_content("<button></button>")
    with pytest.raises(AssertionError, match="button-name"):
        axe(page)


def test_a_part_wider_than_the_window_is_noticed(page):
    page.set_content("<main><p>fits</p><hr width=5000></main>")
    assert sticks_out(page) == ['<hr width="5000">']
