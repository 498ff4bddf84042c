import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcourse import worlds

CLEAN = "S,.,#,10\n.,.,G,-0.5\n"
SAVED = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": "S;.;#;10\n.;.;G;-0,5",
    "tabs": CLEAN.replace(",", "\t"),
    "spaces and a decimal comma": "  S  .  #  10\n  .  .  G  -0,5  ",
    "lower case": CLEAN.lower(),
    "padded": CLEAN.replace(",", " , "),
    "blank rows": "\n,,,\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Homework 2, maze\n" + CLEAN,
    "spreadsheet title and margins": "迷宫,,,,,\n,,,,,\n,S,.,#,10,\n,.,.,G,-0.5,",
    "quoted": '"S",".","#","10"\n".",".","G","-0,5"',
    "pandas' header and index": ",0,1,2,3\n0,S,.,#,10\n1,.,.,G,-0.5\n",
    "a printed data frame": "   0  1  2     3\n0  S  .  #    10\n1  .  .  G  -0.5",
    "numbered from 1, in a margin": ",,1,2,3,4\n,1,S,.,#,10\n,2,.,.,G,-0.5\n",
    "column letters": "A,B,C,D\n" + CLEAN,
    "a legend": "S = start, . = floor, # = wall\n" + CLEAN,
    "typographic": "Ｓ，.，#，+10\n.，.，G，−0.5",
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_files_read_like_the_clean_one(tmp_path, form):
    (tmp_path / "map.csv").write_bytes(SAVED[form].encode())
    layout = worlds.load_grid(tmp_path / "map.csv").layout
    assert layout.cells.tolist() == [list("S.#G"), list("..GG")]
    assert layout.payouts == {3: 10, 7: -0.5}


@pytest.mark.parametrize(
    "title",
    ["", "Maze\n", "My first maze.\n\n", "# level 1\n", "Find the goal...\n", "Maze #3, v1.2\n"],
)
def test_single_characters(title):
    mdp = worlds.grid_from_text(title + "  s.#5\n  ...g", step_reward=-2)
    assert mdp.start.argmax() == 0
    assert mdp.outcomes(6, 1) == [(1, 7, -2, True)]
    assert mdp.outcomes(1, 1) == [(1, 1, -2, False)]
    assert mdp.layout.payouts == {3: 5}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("S..\n..\n..G", "Row 2 has 2 cells"),
        ("S.x\n..G", "Row 1, cell 3 is 'x'"),
        ("xxx\nS.G", "Row 1, cell 1 is 'x'"),
        ("SFFH\n...G", "Row 1, cell 2 is 'F'"),
        ("S,wall,.\n.,.,G", "Row 1, cell 2 is 'wall'"),
        ("S,.,.\n\n.,,G", "Row 3, cell 2 is empty"),
        ("S.-1", "spaces between"),
        ("S . nan", "cell 3 is 'nan'"),
        ("S . 1e999", "too large"),
        ("S;.;1,000", "ambiguous"),
        ("#G", "no floor"),
        ("S 0 0 1\n1 1 0 1\n0 0 0 G", "0 for floor and 1 for wall, write . for floor"),
        ("S001\n1101\n000G", "codes"),
        ("S,0,0,#\n#,#,0,G", "codes"),
        ("2 0 0\n1 1 3", "codes"),
        ("S 0\n1 G", "codes"),
        ("0,1,2,3\nS,.,.,.\n.,#,.,G", "Row 1 reads 0, 1, 2, ...*header=False"),
        ("0,1\nS,.\n.,G", "Row 1 reads 0, 1,"),
        ("1234\nS..G", "Row 1 reads 1, 2, 3"),
        ("0,S,.\n1,.,G", "first column reads 0, 1,"),
        ("3 . . G\n2 . # .\n1 S . .", "first column reads 3, 2, 1"),
        ("S . G\n1 2 3", "Row 2 reads"),
        ("S..10", "Row 1 holds 10, .* spaces"),
        ("S....\n..25.", "Row 2 holds 25"),
        ("S..0.5", "holds 0.5"),
        ("S..10\n....\n....", "ragged.*spaces"),
        ("Start . . Goal\n. # . .\n. . . .", "Row 1, cell 1 is 'Start'"),
        ("Start . . Goal\n. # . . .\n. . . . .", "Row 1, cell 1 is 'Start'"),
        ("Start . . Goal\n.#..\n....", "Row 1"),
        ("Start..Goal\n.#..\n....", "Row 1"),
        ("Entrance . . Treasure\n.#..\n....", "Row 1"),
        ("Start,road,lake,Goal\n.,.,.,.", "Row 1, cell 1 is 'Start'.*If this row is a title"),
        ("Start,,,Goal\n.,.,.,.", "Row 1, cell 1 is 'Start'"),
        ("起点,空地,墙,终点\n.,.,.,.", "Row 1, cell 1"),
        (" \n", "empty"),
        (("." * 3000 + "\n") * 3000, "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_row_and_the_cause(text, problem):
    with pytest.raises(ValueError, match=problem):
        worlds.grid_from_text(text)


@pytest.mark.parametrize(
    ("text", "payouts"),
    [
        ("-1 S 1", {0: -1, 2: 1}),
        ("+1 +2 +3\n. S .", {0: 1, 1: 2, 2: 3}),
        ("S . 0\n. . 1", {2: 0, 5: 1}),
        ("00\nS1\n00", {0: 0, 1: 0, 3: 1, 4: 0, 5: 0}),
        ("111\nS..", {0: 1, 1: 1, 2: 1}),
        ("S...\n0.01", {4: 0, 6: 0, 7: 1}),
        ("S.\n.5", {3: 5}),
        ("S\n.\n10", {2: 10}),
    ],
)
def test_numbers_that_can_only_be_exits(text, payouts):
    assert worlds.grid_from_text(text).layout.payouts == payouts


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "map.txt").write_text(CLEAN, encoding="utf-16")
    with pytest.raises(ValueError, match="UTF-8"):
        worlds.load_grid(tmp_path / "map.txt")


@settings(max_examples=1000, derandomize=True, deadline=None, database=None)
@given(st.text() | st.text('S.#Gg10-e,;" \t\n\rab'))
def test_any_text_gives_a_map_or_a_clear_error(text):
    try:
        mdp = worlds.grid_from_text(text)
    except ValueError as error:
        assert str(error).startswith(("Row ", "The "))
    else:
        assert mdp.n_states == mdp.layout.cells.size
        assert set(mdp.layout.cells.flat) <= set("S.#G")
