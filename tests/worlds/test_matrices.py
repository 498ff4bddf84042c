import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcourse import worlds
from rlcourse.worlds.matrices import parse_matrix

R = [[-1, 0, -1], [0.5, -1, 100], [-1, 0, 100]]
NAMES = ["living room", "厨房", "$5 <out>"]
NAMED = ",living room,厨房,$5 <out>\nliving room,,0,\n厨房,0.5,,100\n$5 <out>,,0,100\n"
BARE = "-1,0,-1\n0.5,-1,100\n-1,0,100\n"


@pytest.fixture
def load(tmp_path):
    def load(text, **settings):
        (tmp_path / "house.csv").write_bytes(text.encode())
        return worlds.load_rooms(tmp_path / "house.csv", **settings)

    return load


@pytest.mark.parametrize("text", [NAMED, BARE, BARE.replace("-1", ""), BARE.replace("-1", "x")])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", " , "),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text + ",,\n,,\n",
        lambda text: "My house,,\n\n" + text,
        lambda text: "Homework 3\n" + text,
        lambda text: f"```csv\n{text}```",
    ],
)
def test_saved_files_read_like_the_clean_one(load, text, save):
    house = load(save(text))
    assert (house.layout.R.tolist(), house.layout.goal) == (R, 2)
    assert list(house.state_names) == (NAMES if text is NAMED else ["0", "1", "2"])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",1,2,3\n1,,0,\n2,0.5,,100\n3,,0,100", "123"),
        ("  1 2 3\n1 -1 0 -1\n2 0.5 -1 100\n3 -1 0 100", "123"),
        ("from/to,A,B,C\na,,0,\nb,0.5,,100\nc,,0,100", "abc"),
        (",c,a,b\na,,,0\nb,100,0.5,\nc,100,,0", "abc"),
        ("a,b,c\n" + BARE, "abc"),
        ("c,b,a,\n,0,,a\n100,,0.5,b\n100,0,,c", "abc"),
        ("from,to,,\n,a,b,c\na,,0,\nb,0.5,,100\nc,,0,100", "abc"),
        (",a,b,c,notes\na,,0,,cold\nb,0.5,,100,\nc,,0,100,the goal", "abc"),
        ("x,y,z\n" + BARE, "xyz"),
        ("0,1,2\n" + BARE, "012"),
        ("1,-1,0,-1\n2,0.5,-1,100\n3,-1,0,100", "123"),
        (",3,5,8\n3,,0,\n5,0.5,,100\n8,,0,100", "358"),
        ("room,0,5,8\n0,,0,\n5,0.5,,100\n8,,0,100", "058"),
        ("a,,0,\nb,0.5,,100\nc,,0,100", "abc"),
    ],
)
def test_names(load, text, names):
    house = load(text)
    assert (house.layout.R.tolist(), house.state_names) == (R, tuple(names))


@pytest.mark.parametrize("mark", ["-inf", "-Inf", "−∞", "-", "—", "x", "X", "NaN", "NA", "#N/A"])
@pytest.mark.parametrize("separator", ",; ")
def test_marks_for_no_door(load, mark, separator):
    for text in (BARE, ",a,b,c\na,-1,0,-1\nb,0.5,-1,100\nc,-1,0,100"):
        assert load(text.replace("-1", mark).replace(",", separator)).layout.R.tolist() == R


def test_the_diagonal_may_have_a_mark_of_its_own(load):
    assert load("-,0,\n0.5,-,100\n,0,100").layout.R.tolist() == R


@pytest.mark.parametrize("diagonal", ["0", "", "-"])
def test_zero_for_no_door_is_asked_about(load, diagonal):
    text = "d,1,0,0,0\n1,d,1,0,0\n0,1,d,1,0\n0,0,1,d,1000\n0,0,0,1,d".replace("d", diagonal)
    with pytest.raises(ValueError, match="pass no_door=0"):
        load(text)
    doors = load(text, no_door=0).allowed
    assert doors.tolist() == [[abs(s - a) == 1 for a in range(5)] for s in range(5)]
    assert load(text, no_door=-1).allowed.sum() == (25 if diagonal == "0" else 20)


def test_an_array_is_asked_about_too():
    corridor = [[0, 1, 0], [1, 0, 1000], [0, 1, 0]]
    with pytest.raises(ValueError, match="pass no_door=0"):
        worlds.rooms(corridor)
    assert worlds.rooms(corridor, no_door=0).allowed.sum() == 4
    assert worlds.rooms([[-1, 0, 9], [0, -1, 9], [0, 0, 9]]).allowed.sum() == 7
    with pytest.raises(ValueError, match=r"R\[0, 1\] is -1.*never a reward"):
        worlds.rooms([[0, -1, 0], [-1, 0, 9], [0, -1, 0]], no_door=0)


def test_an_empty_row_can_be_a_room_without_doors(load):
    assert load(",9,0\n,,\n0,9,").terminal.tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (BARE.replace("0.5", "half"), "Row 2, reward 1: 'half'"),
        (BARE.replace("0.5", "NaN"), "Row 2 has 'nan' and row 1 has -1"),
        (BARE.replace("0.5", "inf"), "Row 2, reward 1: 'inf'"),
        ("x,-1,x\n-1,x,100\nx,-1,x", "never a reward"),
        (",x,\nx,,100\n,x,", "'x' and row 1 has an empty cell"),
        (",1,2,3\n0,-1,0,-1\n1,0,-1,100\n2,-1,0,100", "must name the same rooms"),
        (",0,1,2\n1,,0,\n2,0,,100\n3,,0,100", "must name the same rooms"),
        (",101,102,103\n0,,0,\n1,0,,100\n2,,0,100", "must name the same rooms"),
        ("0,1,2,3\n1,,0,\n2,0,,100\n3,,0,100", "names or rewards"),
        (",0,100\n0,,100\n100,100,", "names or rewards"),
        (BARE.replace("0.5,", ""), "Row 2 has 2 rewards"),
        ("-1,0,5\n0,-1,5", "must be square"),
        (",a,b\na,0,1\nc,0,1", "same rooms"),
        (",a,a\na,0,1\na,0,1", "once each"),
        (",5,\n0,,\n,,", "Row 3 is empty"),
        (";a;b\na;;1 000\nb;0;1 000", "Row 2, reward 2: '1 000' is not a number"),
        ("0,1,1\n1,0,9\n1,1,0", "pass no_door=0"),
        ("-1;1.000\n0;-1", "ambiguous"),
    ],
)
def test_errors_name_the_row_and_the_cause(load, text, problem):
    with pytest.raises(ValueError, match=problem):
        load(text)


@settings(max_examples=1000, derandomize=True, deadline=None, database=None)
@given(st.text() | st.text('10-,,,;" \t\n\nab'))
def test_any_text_gives_a_square_matrix_or_a_clear_error(text):
    try:
        matrix, _ = parse_matrix(text)
    except ValueError as error:
        assert str(error).startswith(("Row ", "The ", "A problem"))
    else:
        assert matrix.shape == (len(matrix), len(matrix))


def test_names_without_rewards(tmp_path):
    (tmp_path / "house.csv").write_text(",hall,kitchen,garden\n")
    with pytest.raises(ValueError, match="no rows of rewards"):
        worlds.load_rooms(tmp_path / "house.csv")
