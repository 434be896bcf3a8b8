"""Observations as spreadsheets save them."""

import openpyxl
import pytest

from symprior import InputError
from symprior.parsing.datafiles import read_columns


def read(tmp_path, content, *columns):
    path = tmp_path / "data.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_columns(path, columns, ["x"])[0].values


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("1.5\n-2\n3.25\n", ()),
        ("\ufefftime\r\n1.5\r\n−2\r\n3.25", ()),
        ("1.5, -2, 3.25", ()),
        ("1.5 -2 3.25", ()),
        ("count\n１.５\n-2\n3.25\n", ()),
        ("id,2023,2024\n1,7,1.5\n2,7,-2\n3,7,3.25\n", ("2024",)),
        ("time\n1,5\n-2\n3,25\n", ()),
        ("id;time\n1;1,5\n2;-2\n3;3,25\n", ("time",)),
        ("id,time\n1,1.5\n,\n\n2,-2\n3,3.25\n,\n", ("Time",)),
        ("Survey, 2024\n\nsite,id,time\nA,1,1.5\nB,2,-2\nC,3,3.25\n", ("time",)),
        ('sep=;\nname;time\n"a;b";1,5\nc;-2\nd;3,25\n', ()),
        ("id\ttime\n1\t1.5\n2\t-2\n3\t3.25\n", ("2",)),
        ('time\n"1,5"\n"-2"\n"3,25"\n', ()),
    ],
)
def test_the_same_numbers(tmp_path, content, columns):
    assert read(tmp_path, content, *columns) == [1.5, -2, 3.25]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("time\n1\nNA\n3\n", (), "Line 3 .* 'NA'"),
        ("NA\n1\n3\n", (), "Line 1 .* 'NA'"),
        ("count\nabout 3\n4\n", (), "about 3"),
        ("id,2023,2024\n1,3,5\n2,4,6\n", ("3",), "2024"),
        ("id,time\n-,s\n1,2\n2,3\n", ("time",), "Line 2 .* 's' in column 'time'.* units"),
        ("2023,2024\n3,5\n4,6\n", ("2",), "headings or numbers"),
        ('time\n1\n""\n3\n', (), "Line 3 .* empty"),
        ("week;faults\n1;3\n2;4\nTotal faults;7\n", ("faults",), "Line 4 .* total"),
        ("site,faults\nA,3\nB,4\nAll,7\n", (), "Line 4 .* total"),
        ("site,faults\nA,3\nB,4\n,7\n", (), "Line 4 .* total"),
        ("week,faults\nfirst,lost\nsecond,4\n", ("2",), "Line 2 .* no number"),
        ("x\nlost\n3\n4\n", (), "Line 2 .* no number"),
        ("1O\n1\n3\n", (), "Line 1"),
        ("id,time\n1,2\n2,\n3,4\n", ("time",), "Line 3 .* empty"),
        ("site,time\nnorth,\nsouth,0.5\n", ("time",), "Line 2 .* empty cell in column 'time'"),
        ("site,time\nnorth,\nsouth,0.5\n", (), "Line 2 .* empty cell in column 'time'"),
        ("site,time\nnorth,NA\neast,\nsouth,0.5\n", ("2",), "Line 2 .* 'NA' in column 'time'"),
        ("Survey\n\ntime\nNA\n0.5\n", (), "Line 4 .* 'NA' in column 'time'"),
        ("time,site\n,north\n0.5,south\n", (), "Line 2 .* empty cell in column 'time'"),
        ("site,time\nA,2\nB,4\nTotal,6\n", (), "Total"),
        ('time\n"1,234"\n"2,500"\n', (), "thousands"),
        ("id;time\n1;1.234\n2;900\n", ("time",), "thousands"),
        ("id,time\n1,1,5\n2,2,5\n", ("time",), "decimal marks"),
        ("1,5\n2,5\n", (), "--column"),
        ("id,time\n1,2\n", ("tme",), "id, time"),
        ("time\n5%\n7\n", (), "5%"),
        ("time\n1\n2\n".encode("utf-16"), (), "UTF-8"),
        ("", (), "no row of plain numbers"),
    ],
)
def test_a_doubtful_file_names_the_cause(tmp_path, content, columns, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, *columns)


def test_a_last_value_may_happen_to_be_the_sum(tmp_path):
    assert read(tmp_path, "site,faults\nA,3\nB,4\nC,7\n") == [3, 4, 7]
    assert read(tmp_path, "depth,wait\nNA,3\n,4\n9,7\n", "wait") == [3, 4, 7]


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "data.xlsx")
    return tmp_path / "data.xlsx"


TIMES = [
    ["Survey, 2024"],
    [],
    [None, "site", "time"],
    [None, "A", 1.234],
    [None, "B", -2],
    [None, "C", "3.25"],
]


def test_a_workbook_gives_the_sheet_that_holds_numbers(tmp_path):
    path = workbook(tmp_path, notes=[["Read me"]], times=TIMES)
    assert read_columns(path, [], ["x"]) == [("time", 4, [1.234, -2, 3.25])]


def test_a_choice_of_sheets_is_left_to_the_user(tmp_path):
    path = workbook(tmp_path, first=TIMES, second=[["time"], [7]])
    with pytest.raises(InputError, match=r"first, second.*--sheet"):
        read_columns(path, ["time"], ["x"])
    assert read_columns(path, ["time"], ["x"], "Second")[0].values == [7]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["site", "time"], ["north", None], ["south", 0.5]], "Line 2 .* empty cell in column 'time'"),
        ([["time"], [1], [None], [3]], "Line 3 .* empty cell"),
        ([["time"], [1], ["#N/A"], [3]], "Line 3 .*#N/A"),
    ],
)
def test_a_workbook_names_its_missing_cell(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_columns(workbook(tmp_path, times=rows), ["time"], ["x"])


def test_text_saved_under_a_workbook_name_is_refused(tmp_path):
    (tmp_path / "data.xlsx").write_text("time\n1\n")
    with pytest.raises(InputError, match="workbook"):
        read_columns(tmp_path / "data.xlsx", [], ["x"])
