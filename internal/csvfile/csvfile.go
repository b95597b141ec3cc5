// Package csvfile reads tables of measurements as people and spreadsheets save
// them: with commas, semicolons or tabs, title lines, empty rows and stray spaces.
package csvfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Table is the rows below a heading.
type Table struct {
	// Rows leaves out those that are empty, are comments, or repeat the heading.
	Rows []Row
	// Heading has the names of the columns as the file spells them.
	Heading []string

	columns map[string]int
	// decimalComma says that some cell can only be a number such as "1,5".
	decimalComma bool
}

// Row is one record of a table.
type Row struct {
	Line  int
	table *Table
	cells []string
}

// ErrNoHeading reports that no line near the top is a heading.
var ErrNoHeading = errors.New("no heading was found")

// mostTitles bounds the records above the heading.
const mostTitles = 50

// Parse reads UTF-8 text. Its heading is the first record that isHeading accepts.
// Names of columns are in lower case, with underscores for spaces.
func Parse(text []byte, isHeading func(names []string) bool) (*Table, error) {
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	for _, separator := range ",;\t|" {
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
		for range mostTitles {
			record, err := reader.Read()
			if err != nil {
				break
			}
			if names := namesOf(record); isHeading(names) {
				return readRows(reader, record, names)
			}
		}
	}
	return nil, ErrNoHeading
}

func namesOf(record []string) (names []string) {
	for _, cell := range record {
		names = append(names, strings.Join(strings.Fields(strings.ToLower(cell)), "_"))
	}
	return names
}

func readRows(reader *csv.Reader, heading, names []string) (*Table, error) {
	t := &Table{Heading: heading, columns: map[string]int{}}
	for i, name := range names {
		heading[i] = strings.TrimSpace(heading[i])
		if _, twice := t.columns[name]; twice && name != "" {
			return nil, fmt.Errorf("two columns are named %q; remove one", name)
		}
		t.columns[name] = i
	}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		switch {
		case strings.Join(cells, "") == "" || strings.HasPrefix(cells[0], "#") || slices.Equal(namesOf(cells), names):
		case len(cells) > len(names) && strings.Join(cells[len(names):], "") != "":
			return nil, fmt.Errorf("line %d has %d cells and the heading %d; write numbers with a decimal point and no separators", line, len(cells), len(names))
		default:
			t.Rows = append(t.Rows, Row{line, t, cells})
			t.decimalComma = t.decimalComma || slices.ContainsFunc(cells, hasDecimalComma)
		}
	}
}

// hasDecimalComma is false for "1,234", whose comma may separate thousands.
func hasDecimalComma(cell string) bool {
	whole, part, _ := strings.Cut(cell, ",")
	digits := whole != "" && part != "" && strings.Trim(whole+part, "0123456789") == ""
	return digits && (len(part) != 3 || len(whole) > 3 || whole[0] == '0')
}

// Has reports whether the table has all these columns.
func (t *Table) Has(columns ...string) bool {
	return !slices.ContainsFunc(columns, func(name string) bool {
		_, found := t.columns[name]
		return !found
	})
}

// Text returns a cell, or "" if the row or the table lacks it.
func (r Row) Text(column string) string {
	if i, found := r.table.columns[column]; found && i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// Number returns a cell as a finite number, or zero if it is empty. One that
// reads differently in different countries is refused.
func (r Row) Number(column string) (float64, error) {
	text := r.Text(column)
	if text == "" {
		return 0, nil
	}
	plain := text
	if r.table.decimalComma {
		if strings.Contains(text, ".") {
			return 0, fmt.Errorf("%s is %q in a file with decimal commas; write numbers without separators of thousands", column, text)
		}
		plain = strings.Replace(text, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(plain, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("%s is %q, which is not a plain number such as 1234.5", column, text)
	}
	return value, nil
}
