"""Tables as spreadsheets save them, in CSV or .xlsx: the one reader, and the one writer."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from hpso_core.errors import HPSOError
from hpso_core.speech.corpus.folders import ZIP_ERRORS, is_workbook
from hpso_core.speech.decoding import opened_file

MAX_TABLE_BYTES = 500 * 10**6
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx")
SAMPLE_ROWS = 200  # the separator and the header are found from this many rows
FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_NUMBER = (
    r"[-+−]?((\d+|[1-9]\d{{0,2}}([{group} '’\u00a0\u202f]\d{{3}})+)(\{mark}\d*)?|\{mark}\d+)([eE][-+−]?\d+)?"
)
NUMBERS = {mark: re.compile(_NUMBER.format(mark=mark, group=group), re.A) for mark, group in (".,", ",.")}
# A number with a unit or a mark: 12 Hz, 40%, ~3. Names and dates are not: take 1, 1.wav, 2024-05-01.
QUANTITY = re.compile(
    r"[~≈<>≤≥$€£]?\s*[-+−]?(\d+(,\d{3})*([.,]\d+)?|\.\d+)([eE][-+−]?\d+)?\s*([^\d\s.,:/_-]\D*[23]?)?"
)
QUANTITY_LETTERS = 32  # a longer cell is a note that happens to start with a number


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as text, so that 007 and NA stay names, and each row's line in the file."""

    name: str
    columns: dict[str, np.ndarray]
    lines: Sequence[int]
    separator: str = ","

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str) -> Table:
        """A user's DataFrame, whose numbers stay numbers. A named index counts as columns."""
        cells = frame.reset_index(drop=not any(frame.index.names) or frame.index.name in frame.columns)
        cells = cells.set_axis(range(1, len(cells) + 1)).dropna(how="all")
        labels = _distinct([str(label) for label in cells.columns], name)
        columns = {label: column.to_numpy() for label, (_, column) in zip(labels, cells.items(), strict=True)}
        return cls(name, columns, cells.index.tolist())

    def text(self, column: str) -> list[str]:
        """A column as text, without the apostrophe that `csv_bytes` puts before a formula."""
        cells = self.columns[column].astype(object)
        texts = map(str, np.where(pd.isna(cells), "", cells))
        return [text[1:] if text[:1] == "'" and FORMULA.match(text) else text.strip() for text in texts]

    def numeric_columns(self) -> list[str]:
        """The columns in which at least half of the filled cells are numbers, with or without a unit."""
        found = []
        for column, cells in self.columns.items():
            sample = cells[:: max(1, len(cells) // SAMPLE_ROWS)]
            filled = [text for cell in sample if (text := str(cell).strip()).lower() not in BLANKS]
            if 2 * sum(_is_number(text) or _is_quantity(text) for text in filled) >= len(filled) > 0:
                found.append(column)
        return found

    def numbers(self, columns: list[str]) -> np.ndarray:
        """These columns as finite floats, shape (rows, columns)."""
        try:
            values = np.column_stack([self.columns[column].astype(float) for column in columns])
        except TypeError, ValueError:
            values = self._local_numbers(columns)
        if not np.isfinite(values).all():
            row, index = np.argwhere(~np.isfinite(values))[0]
            column = columns[index]
            cell, remedy = str(self.columns[column][row]), "Correct it, or remove the row."
            if _is_quantity(cell) and not _is_number(cell):
                remedy = "Keep only the numbers, with any unit in the heading, or remove the column."
            raise HPSOError(
                f"{self.name}, line {self.lines[row]}: {column} is {cell!r}, "
                f"which is not a finite number. {remedy}"
            )
        return values

    def _local_numbers(self, columns: list[str]) -> np.ndarray:
        """Numbers with decimal commas or grouped thousands. One decimal mark holds for the whole table."""
        point, comma = (
            np.column_stack([_parse(self.columns[column], mark) for column in columns]) for mark in ".,"
        )
        lead = np.isnan(point).sum() - np.isnan(comma).sum()
        if lead:
            return comma if lead > 0 else point
        # Every cell reads both ways, as 1,234 does. A reading with a decimal comma is the smaller.
        doubtful = np.argwhere(np.abs(comma) < np.abs(point))
        if len(doubtful) and self.separator != ";":
            row, index = doubtful[0]
            raise HPSOError(
                f"{self.name}, line {self.lines[row]}: The comma in {self.columns[columns[index]][row]} "
                "may mark decimals or thousands. Save the table with decimal points and no grouping."
            )
        return comma if len(doubtful) else point


def read_table(source: str | Path | bytes, name: str, headings: frozenset[str] = frozenset()) -> Table:
    """Read .xlsx, or UTF-8 text split by commas, semicolons or tabs, passing over titles and empty rows.

    The header is the first row with one of `headings`. Failing that, it is the row above the numbers.
    """
    with opened_file(source, name, MAX_TABLE_BYTES) as file:
        content = file.read()
    if is_workbook(content):
        content = _sheet_as_text(content, name, headings)
    try:
        # In a tie the comma loses, because it may be a decimal mark.
        separator = max("\t;,", key=lambda each: _agreement(content, each, headings))
        top = list(islice(_rows(content, separator), SAMPLE_ROWS))
        if not top:
            raise HPSOError(f"{name} has no rows. Save it from the spreadsheet as CSV UTF-8.")
        header_line, header = _named_header(top, headings) or _header_above_numbers(top)
        rows = _rows(content, separator, strict=True)  # or a stray quotation mark swallows the rest
        lines, blocks = [], []
        # NumPy's strings take a quarter of the room of Python's, so rows move there a block at a time.
        body = ((line, row) for line, row in rows if line > header_line and row != header)
        while block := list(islice(body, 1000)):
            for line, row in block:
                if any(row[len(header) :]):
                    raise HPSOError(
                        f"{name}, line {line}: It has more cells than the header's {len(header)}. "
                        f"Name every column, and put quotation marks round text that holds {separator!r}."
                    )
                row[len(header) :] = [""] * (len(header) - len(row))
                lines.append(line)
            blocks.append(np.array([row for _, row in block], np.dtypes.StringDType()))
    except UnicodeDecodeError as error:
        raise HPSOError(f"{name} is not UTF-8 text. Save it from the spreadsheet as CSV UTF-8.") from error
    except csv.Error as error:
        raise HPSOError(f"{name} is not a table: {error}. Check its quotation marks.") from error
    if not blocks:
        raise HPSOError(f"{name} has a header but no rows. Add them below it.")
    return Table(
        name, dict(zip(_distinct(header, name), np.concatenate(blocks).T, strict=True)), lines, separator
    )


def _sheet_as_text(workbook: bytes, name: str, headings: frozenset[str]) -> bytes:
    """The one sheet that holds the table, split by tabs."""
    try:
        if (
            sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(workbook)).infolist())
            > MAX_TABLE_BYTES
        ):
            raise ValueError(f"it unpacks to over {MAX_TABLE_BYTES // 10**6} MB")
        sheets = pd.read_excel(io.BytesIO(workbook), None, header=None, dtype=object, na_filter=False)
    except (*ZIP_ERRORS, ValueError, SyntaxError) as error:  # SyntaxError is the XML parser's
        raise HPSOError(f"{name} cannot be read as a workbook ({error}). Save it as CSV UTF-8.") from error
    texts = {
        title: cells.to_csv(sep="\t", header=False, index=False).encode()
        for title, cells in sheets.items()
        if cells.size
    }
    titles = [title for title, text in texts.items() if _agreement(text, "\t", headings)[0]] or list(texts)
    if len(titles) > 1:
        raise HPSOError(
            f"{name} has tables on the sheets {', '.join(titles)}. Keep all the rows on one sheet."
        )
    return texts[titles[0]] if titles else b""


def point_columns(table: Table) -> list[str]:
    """The columns of numbers, without an unnamed one of row numbers."""
    if not (columns := [column for column in table.numeric_columns() if not is_row_number(column)]):
        raise HPSOError(
            f"{table.name} has no column of numbers. Give each point a row and each feature a column."
        )
    return columns


def read_points(
    source: str | Path | bytes, name: str | None = None, columns: Sequence[str] = ()
) -> pd.DataFrame:
    """These `columns` of a table, or else all its columns of numbers."""
    table = read_table(source, name or ("The table" if isinstance(source, bytes) else str(source)))
    if missing := [column for column in columns if column not in table.columns]:
        raise HPSOError(f"{table.name} has no column {missing[0]}. It has {', '.join(table.columns)}.")
    chosen = list(columns) or point_columns(table)
    return pd.DataFrame(table.numbers(chosen), columns=chosen)


def is_row_number(column: str) -> bool:
    """pandas and R write their row numbers first, under an empty heading."""
    return column == "Unnamed: 0"


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV without the index. Text is quoted, and gets an apostrophe if a spreadsheet would run it."""

    def guarded(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    safe = table.rename(columns=guarded)
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, table.iloc[:, position].astype(object).map(guarded))
    # Excel needs the byte-order mark to read UTF-8.
    return safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").encode("utf-8-sig")


def heading(label: str) -> str:
    """`Speaker ID` and `speaker_id` are one heading."""
    return re.sub(r"[\s_-]+", "", label).casefold()


def _is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in NUMBERS.values())


def _is_quantity(text: str) -> bool:
    return len(text) <= QUANTITY_LETTERS and bool(QUANTITY.fullmatch(text))


def _parse(cells: np.ndarray, mark: str) -> np.ndarray:
    """Each cell as a number with this decimal mark, or NaN."""
    plain = str.maketrans(dict.fromkeys(".,'’ \u00a0\u202f", "") | {mark: ".", "−": "-"})
    texts = (str(cell).strip() for cell in cells)
    return np.array(
        [float(text.translate(plain)) if NUMBERS[mark].fullmatch(text) else np.nan for text in texts]
    )


def _rows(content: bytes, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield reader.line_num, cells


def _agreement(content: bytes, separator: str, headings: frozenset[str]) -> tuple[bool, float]:
    """Whether this separator reveals a known heading, and the share of rows that it cuts to one width."""
    rows = [row for _, row in islice(_rows(content, separator), SAMPLE_ROWS)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    named = any(len(row) > 1 and heading(cell) in headings for row in rows for cell in row)
    if not widths:
        return named, 0.5  # one column, unless another separator cuts most rows
    width, count = widths.most_common(1)[0]
    if (
        separator == ","
        and width == 2
        and len(rows[0]) == 1
        and all(_is_number(",".join(row)) for row in rows[1:])
    ):
        return named, 0  # one column of decimal commas under one heading
    return named, min(count / len(rows), 0.6)


def _named_header(
    rows: list[tuple[int, list[str]]], headings: frozenset[str]
) -> tuple[int, list[str]] | None:
    named = (each for each in rows if sum(map(bool, each[1])) > 1 and headings & set(map(heading, each[1])))
    return next(named, None)


def _header_above_numbers(rows: list[tuple[int, list[str]]]) -> tuple[int, list[str]]:
    """The line that the data follow, and the columns' names, which are made up if there are none."""
    patterns = [frozenset(index for index, cell in enumerate(row) if _is_number(cell)) for _, row in rows]
    counts = Counter(patterns)
    usual = max(counts, key=lambda pattern: counts[pattern] * len(pattern))
    line, row = rows[0]
    # pandas heads an array's columns 0, 1, 2. Among whole numbers, that is more likely a point.
    counting = [row[index] for index in sorted(patterns[0])] == [str(n) for n in range(len(patterns[0]))]
    whole = all(cell.lstrip("-").isdigit() for _, cells in rows for cell in cells if _is_number(cell))
    if not usual or (counting and len(patterns[0]) > 1 and not whole):
        return line, row
    first = patterns.index(usual)
    for index in reversed(range(first)):
        filled = {place for place, cell in enumerate(rows[index][1]) if cell}
        if not patterns[index] & usual and (len(filled) > 1 or filled >= usual - {0}):  # not a title
            return rows[index]
    start = next(line for (line, _), pattern in zip(rows, patterns, strict=True) if pattern & usual)
    return start - 1, [f"column {index + 1}" for index in range(len(rows[first][1]))]


def _distinct(header: list[str], name: str) -> list[str]:
    labels = [label or f"Unnamed: {index}" for index, label in enumerate(header)]
    for label, count in Counter(labels).items():
        if count > 1:
            raise HPSOError(f"{name} has {count} columns called {label}. Rename or remove all but one.")
    return labels
