"""R's expressions, against R itself where it is installed."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from outside import rscript

from dualtune.errors import InputError
from dualtune.formats.r_syntax import parse_expression
from dualtune.formats.r_values import as_text, value_of

VARIABLES = {"i": 3, "x": 0.25, "word": "b", "digit": "2", "small": "0.0001"}  # `off` is NA


def value(text):
    return " ".join(as_text(each) for each in value_of(parse_expression(text), VARIABLES))


KNOWN = {
    "off == 1": "NA",
    "off == 1 | i == 3": "TRUE",
    "off == 1 & i == 4": "FALSE",
    "off == 1 && i == 3": "NA",
    "!off %in% c(1, 2)": "TRUE",
    "off %in% c(1, NA)": "TRUE",
    "is.na(off)": "TRUE",
    "digit %in% 1:3": "TRUE",
    "digit > 10": "TRUE",  # as text
    "as.numeric(digit) > 10": "FALSE",
    "small == 0.0001": "FALSE",  # R spells the number 1e-04
    "-2^2": "-4",
    "2^-1": "0.5",
    "2^3^2": "512",
    "-1:1": "-1 0 1",
    "10 - 2 - 3": "5",
    "-7 %% 3": "2",
    "round(2.5) + round(x, 1)": "2.2",
    "min(i, off)": "NA",
    "c(100000, 123456, 0.001, 1 / 3)": "1e+05 123456 0.001 0.333333333333333",
    "c(TRUE, 'a', 100000L)": "TRUE a 100000",
    "ifelse(word == 'b', i, off)": "3",
    "file.path('a b', paste0(word, i))": "a b/b3",
}


@pytest.mark.parametrize("text", KNOWN)
def test_known_values(text):
    assert value(text) == KNOWN[text]


def random_condition(rng, depth):
    def number(depth):
        if not depth:
            return rng.choice(["i", "x", "off", "2", "0.5", "-3", "3L"])
        form = rng.choice(["{} + {}", "{} * {}", "({} - {})", "max({}, {})", "floor({} / 4)"])
        return form.format(number(depth - 1), number(rng.randrange(depth)))

    if depth:
        form = rng.choice(["{} & {}", "{} | {}", "!{}", "({} | {})", "xor({}, {})"])
        return form.format(random_condition(rng, depth - 1), random_condition(rng, depth - 1))
    sign = rng.choice(["==", "!=", "<", ">="])
    text = rng.choice(["word", "digit", "small", "off", "i"])
    return rng.choice(
        [f"{number(2)} {sign} {number(1)}", f"{text} %in% c(2, 3, 1e-4)", f"{text} == 'b'"]
    )


def test_r_agrees(tmp_path):
    rng = random.Random(0)
    texts = [*KNOWN, *(random_condition(rng, rng.randrange(4)) for _ in range(600))]
    (tmp_path / "texts").write_text("\n".join(texts) + "\n")
    printed = rscript(
        'i = 3L; x = 0.25; word = "b"; digit = "2"; small = "0.0001"; off = NA;'
        "for (text in readLines(commandArgs(TRUE))) "
        "writeLines(paste(eval(str2expression(text)), collapse = ' '))",
        tmp_path / "texts",
    ).splitlines()
    assert {"TRUE", "FALSE", "NA"} <= set(printed)
    assert list(zip(texts, map(value, texts), strict=True)) == list(
        zip(texts, printed, strict=True)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("system('touch x')", "the R function system is not supported"),
        ("max(i, na.rm = TRUE)", "a named argument"),
        ("word + 1", "as.numeric"),
        ("i = 3", "compare with =="),
        ("i<-3", "with a space"),
        ("(i > 3", "incomplete"),
        ("word == “b”", "straight quote"),
        ("abs()", "number of arguments"),
        ("1:1e12", "longer than the limit"),
        ("(" * 5000 + "1" + ")" * 5000, "more than 120"),
        (" + ".join("1" * 5000), "more than 120"),
    ],
    ids=lambda each: each[:20],
)
def test_what_is_not_understood_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        value(text)


WORDS = [*VARIABLES, *"()(),+-*/^:!&|<", "%in%", "%%", "c(", "round(", "min(", "Inf", "NA", "NULL"]


@given(st.lists(st.sampled_from([*WORDS, "0", "1e308", "'a'"]), max_size=7))
def test_any_text_gives_a_value_or_an_input_error(words):
    try:
        assert isinstance(value(" ".join(words)), str)
    except InputError as error:
        assert "\n" not in str(error)
