# SPDX-License-Identifier: MIT
# The HTML page. Its cases are in tests/page, where they share one browser.

load helpers

@test "the page works in Chromium" {
	command -v chromium chromium-browser >/dev/null || skip "Chromium is not installed"
	python3 -B "$ROOT/tests/page/test_page.py" 2>&1 | sed 's/^/# /' >&3
	[ "${PIPESTATUS[0]}" = 0 ]
}
