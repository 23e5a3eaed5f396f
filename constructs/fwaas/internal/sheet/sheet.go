// Package sheet reads a table from a CSV file as spreadsheets save it. It is told the names of the
// columns, and knows nothing of what their cells mean.
package sheet

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/standpat/standpat/internal/text"
	"github.com/standpat/standpat/internal/text/problem"
)

// Limits, each well above real use: 10,000 rules are under 1 MiB.
const (
	maxBytes     = 8 << 20
	maxCells     = 2_000_000
	maxTitleRows = 50
)

var separators = []rune{',', ';', '\t'}

// A Format says which columns a table may have.
type Format struct {
	Columns      []string
	Required     []string // of Columns, those that the header must have
	MayEndBefore []string // of Columns, those that a short row may lack
	MaxRows      int

	// IsData tells a row of the table from a title, should it stand above the header.
	IsData func(*Row) bool
}

// A table is what the rows of one file share.
type table struct {
	Format
	file     string
	headings []string // as written
	columns  []string // the column that each heading names, or ""
}

// A Row is one row below the header that is not empty.
type Row struct {
	*table
	cells        []string
	number, line int // they differ below a cell with a line break
}

// Cell returns a cell without its padding, or "" if the table has no such column.
func (r *Row) Cell(column string) string {
	if i := slices.Index(r.columns, column); 0 <= i && i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

func (r *Row) String() string { return fmt.Sprintf("row %d of %s", r.number, r.file) }

// Locate places each problem of err in the row. If its path starts with a column, it is placed in that cell.
func (r *Row) Locate(err error) error {
	var problems problem.List
	problems.Nest(nil, err)
	for i, p := range problems {
		cell := wholeRow
		if len(p.Path) > 0 {
			cell = slices.Index(r.columns, fmt.Sprint(p.Path[0]))
		}
		problems[i] = r.fault(cell, "%s", p.Message)
	}
	return problems.Err()
}

// wholeRow is the index of no cell, as slices.Index returns it.
const wholeRow = -1

// fault returns a problem of the cell at an index, or of wholeRow.
func (r *Row) fault(cell int, format string, args ...any) problem.Problem {
	where := fmt.Sprint("row ", r.number)
	switch {
	case cell == wholeRow:
	case cell < len(r.columns) && r.columns[cell] != "":
		where += ", column " + r.headings[cell]
	default:
		where += fmt.Sprint(", column ", cell+1)
	}
	return problem.Problem{
		Place:   problem.Place{File: r.file, Line: r.line, Column: max(cell, 0) + 1},
		Message: where + ": " + fmt.Sprintf(format, args...),
	}
}

// Read returns the rows of a file. If only some rows are malformed, it returns the others with the error.
func Read(file string, format Format) ([]*Row, error) {
	data, err := readFile(file)
	if err != nil {
		return nil, err
	}
	t := &table{Format: format, file: file}
	above, header, r := t.findHeader(data)
	if header == nil {
		return nil, (&Row{table: t, number: 1, line: 1}).fault(wholeRow,
			"no header is found in the first %d rows; save the sheet as CSV, with a row of column names such as %s",
			maxTitleRows, strings.Join(format.Columns[:min(len(format.Columns), 5)], ", "))
	}
	if err := t.readHeader(header); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(above, format.IsData); i >= 0 {
		return nil, above[i].fault(wholeRow, "it stands above the header, which is row %d, and would be skipped as a title; move the header up, and check the order of the rows if they were sorted", header.number)
	}

	var rows []*Row
	var problems problem.List
	for len(problems) <= problem.Enough {
		row, err := r.next()
		switch {
		case errors.Is(err, io.EOF):
			return rows, problems.Err()
		case err != nil:
			return nil, append(problems, row.fault(wholeRow, "a quote is stray or not closed; put a cell that holds one in quotes, and write it twice there"))
		case row.isSkipped():
		case len(rows) == format.MaxRows:
			return nil, row.fault(wholeRow, "the file has more than the limit of %d rows; split it over several environments", format.MaxRows)
		default:
			err := row.checkShape()
			problems.Nest(nil, err)
			if err == nil {
				rows = append(rows, row)
			}
		}
	}
	return nil, problems
}

func readFile(file string) (data []byte, err error) {
	f, err := os.Open(file)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(f, maxBytes+1))
		_ = f.Close() // it was only read
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w; check its path, which in a config starts at the file that names it", file, cmp.Or(errors.Unwrap(err), err))
	case len(data) > maxBytes:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB; split it", file, maxBytes>>20)
	}
	data = text.Decode(data)
	cells := 0
	for _, separator := range separators {
		cells += bytes.Count(data, []byte(string(separator)))
	}
	if cells > maxCells {
		return nil, fmt.Errorf("%s has more than the limit of %d cells; delete its empty rows and columns", file, maxCells)
	}
	// Excel on a Mac ends lines with a carriage return alone.
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))), nil
}

// findHeader returns the first row that names at least two columns, the rows above it, and a reader
// of those below. It tries each separator, and takes the one that finds a header earliest in the file.
func (t *table) findHeader(data []byte) (above []*Row, header *Row, rest *reader) {
	for _, separator := range separators {
		r := &reader{table: t, csv: csv.NewReader(bytes.NewReader(data))}
		r.csv.Comma, r.csv.FieldsPerRecord = separator, -1
		r.csv.TrimLeadingSpace = separator != '\t' // or it would skip empty cells
		var skipped []*Row
		for range maxTitleRows {
			row, err := r.next()
			if errors.Is(err, io.EOF) || header != nil && row.line >= header.line {
				break
			}
			headings := slices.DeleteFunc(slices.Clone(row.cells), func(cell string) bool { return t.column(cell) == "" })
			if err == nil && len(headings) > 1 {
				above, header, rest = skipped, row, r
				break
			}
			skipped = append(skipped, row)
		}
	}
	return above, header, rest
}

// column returns the column that a heading names, whatever its letter case and spacing, or "".
func (t *table) column(heading string) string {
	letters := func(s string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) || r == '_' || r == '-' {
				return -1
			}
			return unicode.ToLower(r)
		}, s)
	}
	wanted := letters(heading)
	if i := slices.IndexFunc(t.Columns, func(column string) bool { return letters(column) == wanted }); i >= 0 {
		return t.Columns[i]
	}
	return ""
}

func (t *table) readHeader(header *Row) error {
	var problems problem.List
	for i, heading := range header.cells {
		column := t.column(heading)
		switch {
		case heading == "" || len(problems) > problem.Enough:
		case column == "":
			remedy := "choose from " + strings.Join(t.Columns, ", ")
			if nearest := problem.Nearest(heading, t.Columns); nearest != "" {
				remedy = fmt.Sprintf("did you mean %q?", nearest)
			}
			problems = append(problems, header.fault(i, "unknown column %q; %s", heading, remedy))
		case slices.Contains(t.columns, column):
			problems = append(problems, header.fault(i, "the column %q is there twice; keep one", heading))
		}
		t.headings, t.columns = append(t.headings, heading), append(t.columns, column)
	}
	for _, column := range t.Required {
		if problems == nil && !slices.Contains(t.columns, column) {
			problems = append(problems, header.fault(wholeRow, "the header has no column %q; add it", column))
		}
	}
	return problems.Err()
}

// isSkipped reports whether the row is empty or a remark: a cell that starts with #, alone in its row.
func (r *Row) isSkipped() bool {
	filled := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
	return len(filled) == 0 || len(filled) == 1 && filled[0][0] == '#'
}

// checkShape refuses a row whose cells may have slipped out of their columns, or been lost.
func (r *Row) checkShape() error {
	for i, cell := range r.cells {
		switch {
		case !utf8.ValidString(cell) || strings.ContainsRune(cell, 0):
			return r.fault(i, "%q is not text in UTF-8; save the sheet as CSV UTF-8", cell)
		case cell != "" && i < len(r.columns) && r.columns[i] == "":
			return r.fault(i, "%q stands under no heading; name its column, or delete it", cell)
		}
	}
	// An extra cell counts even if it is empty: a list without quotes may have pushed it past the last column.
	if len(r.cells) > len(r.columns) {
		return r.fault(wholeRow, "it has %d cells and the header has %d; put a cell that lists several values in quotes, or remove the extra separator", len(r.cells), len(r.columns))
	}
	for i := len(r.cells); i < len(r.columns); i++ {
		if r.columns[i] != "" && !slices.Contains(r.MayEndBefore, r.columns[i]) {
			return r.fault(i, "the row ends before this column; give it all %d cells, blank ones too", len(r.columns))
		}
	}
	return nil
}

// A reader numbers rows as a spreadsheet does.
type reader struct {
	*table
	csv    *csv.Reader
	breaks int // the line breaks inside the cells read so far
}

// next returns a row even with an error, to say where that is.
func (r *reader) next() (*Row, error) {
	cells, err := r.csv.Read()
	row := &Row{table: r.table, cells: cells}
	if cause, ok := errors.AsType[*csv.ParseError](err); ok {
		row.line = cause.StartLine
	} else if err == nil {
		row.line, _ = r.csv.FieldPos(0)
	}
	row.number = row.line - r.breaks
	for i, cell := range cells {
		r.breaks += strings.Count(cell, "\n")
		cells[i] = strings.TrimSpace(cell)
	}
	return row, err
}
