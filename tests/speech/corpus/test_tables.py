import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpso_core import HPSOError
from hpso_core.speech.corpus.tables import csv_bytes, read_points, read_table

NAMES = [
    "007",
    "NA",
    "José",
    "李雷",
    "=1+1",
    "<b>x</b>",
    "$x_$",
    "a, b",
    "-1",
    "@a",
    "'=1",
    "'t Hart",
    'a"b;=1',
]
POINTS = [[1.5, -2], [1234.25, 0.125], [3, 4]]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,-2\n1234.25,0.125\n3,4\n",
        "\ufeffx;y\r\n1,5;-2\r\n1234,25;0,125\r\n3;4\r\n",
        "x\ty\r1,5\t−2\r1.234,25\t1,25E-01\r3\t4",
        'x,y\n"1,5",-2\n"1 234,25","0,125"\n3,4\n',
        'x, y\n1.5, -2\n"1,234.25", .125\n3, 4\n',
        "Vowels, by hand\nYear,2024\n,\nx,y,\n1.5,-2,\n\n,,\n1234.25,0.125,\n3,4,\n",
        "sep=;\nx;kind;y\n1,5;a, b;-2\n1234,25;c;0,125\nx;kind;y\n3;;4\n",
        ",x,y\n0,1.5,-2\n1,1234.25,0.125\n2,3,4\n",
    ],
)
def test_a_table_as_spreadsheets_save_it(text):
    points = read_points(text.encode())
    assert list(points.columns) == ["x", "y"]
    assert points.to_numpy().tolist() == POINTS


@pytest.mark.parametrize("header", ["", "0,1\n"])
def test_no_row_is_lost_or_gained_without_named_columns(header):
    assert read_points(f"{header}1.5,-2\n1234.25,0.125\n3,4\n".encode()).to_numpy().tolist() == POINTS


@pytest.mark.parametrize("index", [True, False])
def test_an_array_saved_by_pandas(index):
    content = pd.DataFrame(POINTS).assign(kind="a").to_csv(index=index).encode()
    assert read_points(content).to_numpy().tolist() == POINTS


@pytest.mark.parametrize("cell", ["take 1", "1.wav", "2024-05-01", "12:30", "3fa9b1", "19-198-0001", "1.2.3"])
def test_names_and_dates_with_digits_are_not_features(cell):
    assert list(read_points(f"x,note\n1.5,{cell}\n2,{cell}\n".encode()).columns) == ["x"]


def test_whole_numbers_may_start_with_0_1():
    assert read_points(b"0,1\n2,3\n").to_numpy().tolist() == [[0, 1], [2, 3]]


@pytest.mark.parametrize("text", [b"x\n1.5\n2.25\n", b"x\n1,5\n2,25\n", b"1.5\n2.25\n"])
def test_one_column(text):
    assert read_points(text).to_numpy().tolist() == [[1.5], [2.25]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"x,y\n1,\n2,3\n4,5\n", "line 2: y is ''"),
        (b"1,\n2,3\n4,5\n", "line 1: column 2 is ''"),
        (b"x,y\n1,2\n\n3,oops\n4,5\n", "line 4: y is 'oops'"),
        (b"x,y\n1,12 Hz\n3,14 Hz\n", "line 2: y is '12 Hz'.*unit in the heading"),
        (b"x;y\n1;2,5\n3;~4\n5;6,5*\n", "line 3: y is '~4'"),
        (b"x,y\n40%,1.5 m/s2\n50%,2 m/s2\n", "line 2: x is '40%'"),
        (b"x,y\n1,2\n3,inf\n", "line 3: y is 'inf'"),
        (b'x,y\n"1,234",2\n3,4\n', "line 2: The comma in 1,234"),
        (b"x,y\n1,5,2,5\n3,5,4,5\n", "more cells than the header"),
        (b'x,y,note\n1,2,"a\n3,4,b\n', "quotation marks"),
        (b"x,x\n1,2\n", "2 columns called x"),
        (b"a,b\nc,d\n", "no column of numbers"),
        (b"x,y\n", "no rows"),
        (b"\n\n", "no rows"),
        (b"", "empty"),
        ("é,y\n1,2\n".encode("cp1252"), "CSV UTF-8"),
        ("x,y\n1,2\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_an_unclear_table_names_the_cause(content, message):
    with pytest.raises(HPSOError, match=message):
        read_points(content)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 999), st.integers(1, 9), st.integers(2, 5), st.sampled_from([",.", ";,", "\t,", ";."]))
def test_what_pandas_writes_is_read_exactly(seed, rows, columns, marks):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)) * 10.0 ** rng.integers(-9, 9, columns)).add_prefix(
        "c"
    )
    content = frame.to_csv(sep=marks[0], decimal=marks[1], index=seed % 2).encode()
    pd.testing.assert_frame_equal(read_points(content), frame, check_exact=True)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_written_names_are_never_formulas_and_come_back(dtype):
    content = csv_bytes(pd.DataFrame({"speaker": pd.Series(NAMES, dtype=dtype), "=score": -1.5}))
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig")), quoting=csv.QUOTE_NONNUMERIC))
    assert rows[:2] == [["speaker", "'=score"], ["007", -1.5]]
    assert not any(name.startswith(tuple("=+-@")) for name, _ in rows)
    assert read_table(content, "names", frozenset({"speaker"})).text("speaker") == NAMES
