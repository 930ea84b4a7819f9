import csv
import io

from hypothesis import example, given
from hypothesis import strategies as st

from netlift.parsing.csv_text import read_csv


@given(st.lists(st.text(' ",;|\t\na', max_size=8), max_size=5), st.sampled_from(",;\t|"))
@example(['a" ,b'], ",")
def test_quoted_cells_come_back_as_written_under_a_title_with_any_separator(cells, separator):
    text = io.StringIO()
    rows = [[str(number), cell] for number, cell in enumerate(cells)]
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([["June"], ["id", "note"], *rows])
    table = read_csv(text.getvalue(), lambda headings: "id" in headings)
    assert (table.headings, table.separator) == (["id", "note"], separator)
    assert [row for _, row in table.rows] == rows
