import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexbert.files.number_formats import changes_digits, pads_with_zeros, shown


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (401.9, "0.00", "401.90"),
        (8.5, "000.0", "008.5"),
        (8.5, "0.00_ ", "8.50"),
        (2.675, "0.00", "2.68"),
        (0.5, "#.0#", ".5"),
        (12345, "000", "12345"),
        (1234, "000-0000", "000-1234"),
        (42, '"SKU-"0000', "SKU-0042"),
        (42, r"\D0", "D42"),
        (42, 'General"号"', "42号"),
        (0.125, "0.0%", "12.5%"),
        (1234567.5, "[$¥-804]#,##0.00", "¥1,234,567.50"),
        (1234567, "0.0,,", "1.2"),
        (-3, "000", "-003"),
        (-3, "0.0_);[Red](0.0)", "(3.0)"),
        (0, '0;-0;"无"', "无"),
    ],
)
def test_a_number_as_it_is_shown(number, code, text):
    assert changes_digits(code)
    assert shown(number, code) == text


@given(st.integers(0, 10**12), st.integers(1, 9), st.integers(1, 3))
def test_zeros_pad_as_pythons_do(digits, width, places):
    number = digits / 10**places
    assert shown(number, "0" * width + "." + "0" * places) == f"{number:0{width + 1 + places}.{places}f}"
    assert shown(digits, "#,##0") == f"{digits:,}"


@given(st.floats(allow_nan=False, allow_infinity=False), st.text('0#?.,%;"\\_*[]$-@ 元', max_size=8))
def test_any_format_gives_trimmed_text(number, code):
    text = shown(number, code)
    assert text == text.strip()


@pytest.mark.parametrize("code", ["General", "@", "yyyy-mm-dd", "[h]", "0.00E+00", "# ?/?", "[<9]0;00", "[DBNum1]0"])
def test_other_formats_leave_the_digits(code):
    assert not changes_digits(code)


def test_leading_zeros_tell_a_code_from_an_amount():
    assert [pads_with_zeros(code) for code in ("00", "000.0", "0.00", "#,##0", '"00"0')] == [True] * 2 + [False] * 3
