import io
import zipfile
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules.errors import RulesError
from rules.pieces import Base, Piece
from rules.roster import read_roster
from tests.manual import blocks

CLEAN = "name,side,unit,weapons,base,tag,skill\nSgt Müller,Red,Picket,smg,25 mm,11,3\nGun,Red,Picket,mg,40 mm,12,\n"
PIECES = (
    Piece("Sgt Müller", 11, "Red", "Picket", weapons=("smg",), state={"skill": 3}),
    Piece("Gun", 12, "Red", "Picket", Base.round(40), weapons=("mg",)),
)


def pieces(text, encoding="utf-8"):
    return read_roster(text.encode(encoding), "roster.csv").pieces


def workbook(merge=(), **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for span in merge:
            sheet.merge_cells(span)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_the_example_in_the_manual():
    sergeant, *men = pieces(blocks("docs/game-file.md", "csv")[0])
    assert (sergeant.weapons, sergeant.state) == (("submachine-gun", "hand-grenade"), {"experience": "veteran"})
    assert [(man.name, man.tag, man.side) for man in men] == [(f"Rifleman {n}", 11 + n, "Blue") for n in (1, 2, 3)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    assert pieces(CLEAN.replace("\n", "\r\n"), encoding) == PIECES


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace(",", ";").replace("25 mm", "2,5 cm"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "Friday's game, by Sam\n\n" + CLEAN.replace("\n", ",,\n,,,\n"),
        CLEAN.replace("name,side,unit,weapons", "Model,ARMY,Squad,Weapon(s)").replace("tag", "Tag #"),
        CLEAN.replace("base", "Base (mm)").replace(" mm,", ","),
        CLEAN.replace("Gun,Red", "Gun,"),
        CLEAN.replace("Gun,Red,Picket,mg", "Gun,RED,picket,MG"),
        CLEAN.replace("12,", "12.0,-"),
        f"```csv\n{CLEAN}```",
        CLEAN + "Total,,,,,,3\n",
    ],
    ids=range(12),
)
def test_rosters_as_people_save_them(typed):
    assert pieces(typed) == PIECES


def test_a_column_that_is_left_out_is_reported():
    roster = read_roster(b"Name,Points,Weapon 1,Weapon 2\nAmes,10,rifle,knife", "roster.csv", side="Blue")
    assert roster.pieces == (Piece("Ames", side="Blue", weapons=("rifle", "knife")),)
    assert roster.notes == ('The column "Points" was left out.',)


@pytest.mark.parametrize(
    ("clean", "typed", "complaint"),
    [
        ("weapons", "wepons", 'row 1: There is no column "wepons". Did you mean "weapons"'),
        ("name", "who", "no column headed Name"),
        ("skill", "squad", '"unit" and "squad" mean the same'),
        ("40 mm", "40", "row 3: base: 40 has no unit"),
        ("smg", "smg,knife", "row 2: It has more cells"),
        ("Gun", "Sgt Müller", "row 3: The name Sgt Müller is on row 2 too"),
        ("12", "11", "The tag 11 is on row 2"),
        ("Gun", "", "row 3: It has no name"),
        ("Sgt", '"Sgt', "row 2: A quote"),
        ("tag,skill\n", "count,skill\nMob,,,,,999999999,\n", "at most 5000"),
    ],
)
def test_errors_name_the_row(clean, typed, complaint):
    with pytest.raises(RulesError, match=complaint):
        pieces(CLEAN.replace(clean, typed))


def test_a_workbook_with_a_title_and_merged_cells():
    rows = [
        ["Friday"],
        [],
        [None, "Name", "Side", "Unit", "Weapons", "Base (mm)", "Tag", "Skill"],
        [None, "Sgt Müller", "Red", "Picket", "smg", 25, 11.0, 3],
        [None, "Gun", None, None, "mg", 40, 12],
    ]
    assert read_roster(workbook(["C4:C5", "D4:D5"], Forces=rows), "roster.xlsx").pieces == PIECES


def test_a_workbook_with_a_sheet_for_each_side():
    roster = read_roster(workbook(Blue=[["Name"], ["Ames"]], Red=[["Name"], ["Dorn"]], Ideas=[["x"]]), "roster.xlsx")
    assert roster.pieces == (Piece("Ames", side="Blue"), Piece("Dorn", side="Red"))
    assert roster.notes == ('The sheet "Ideas" has no Name column, and was left out.',)


@pytest.mark.parametrize("swollen", [b"A1:XFD1048576", b"A1:A2" + b" " * 11_000_000], ids=["merged", "padded"])
def test_a_small_workbook_that_would_fill_the_memory_is_refused(swollen):
    content = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(["A1:A2"], Blue=[["Name"]]))) as source,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b'Cell ref="A1:A2', b'Cell ref="' + swollen))
    with pytest.raises(RulesError, match="too large"):
        read_roster(content.getvalue(), "roster.xlsx")


@pytest.mark.parametrize("content", [workbook(Blue=[["Name"]])[:900], b"\xd0\xcf\x11\xe0 old"], ids=["cut", "old"])
def test_a_workbook_that_cannot_be_read(content):
    with pytest.raises(RulesError, match=r"Save it as \.xlsx or as CSV"):
        read_roster(content, "roster.xlsx")


@given(st.integers(0, len(CLEAN)), st.text(',;"\n\t-1 é', max_size=8).map(str.encode) | st.binary(max_size=8))
def test_a_garbled_roster_is_read_or_refused(at, noise):
    with suppress(RulesError):
        assert read_roster(CLEAN.encode()[:at] + noise + CLEAN.encode()[at:], "roster.csv").pieces
