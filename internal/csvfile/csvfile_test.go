package csvfile

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func hasValue(names []string) bool { return slices.Contains(names, "the_value") }

func values(text string) (all []float64, err error) {
	table, err := Parse([]byte(text), hasValue)
	if err != nil {
		return nil, err
	}
	for _, row := range table.Rows {
		value, err := row.Number("the_value")
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, nil
}

func TestWaysOfSaving(t *testing.T) {
	for _, text := range []string{
		"name,the_value\na,1.5\nb,2000\n",
		"Results, May\r\n\r\n Name , The Value ,\r\n\"a, b\", 1.5 ,\r\n,,\r\n# a comment\r\nname,the_value,\r\nb,\"2e3\"",
		"sep=;\nname;the_value\na;1,5\nb;2000\n",
		"the_value\tname\r1.5\ta\r2000\r",
	} {
		if got, err := values(text); err != nil || !slices.Equal(got, []float64{1.5, 2000}) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestWhatIsAmbiguousIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"name;the_value\na;1,234\n":        "not a plain number",
		"name;the_value\na;1,5\nb;1.234\n": "decimal commas",
		"name,the_value\na,1,5\n":          "line 2 has 3 cells",
		"name,the_value\na,NaN\n":          "not a plain number",
		"the_value,The Value\n1,2\n":       "two columns",
		"a,b\n1,2\n":                       "no heading",
	} {
		if got, err := values(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("name;the_value\n\"a\";1,5\n")
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := values(text)
		if slices.ContainsFunc(got, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
			t.Errorf("got %v", got)
		}
	})
}
