package accuracy

import (
	"fmt"
	"io"

	"github.com/lockstep/lockstep/study/report"
)

// WriteHTML writes a page of every finding's charts and error.
func (v *Verdict) WriteHTML(w io.Writer) error {
	study := report.Study{Title: "Accuracy against measurements"}
	rows := [][]string{{"gpu", "suite", "points", "mean absolute error", "worst", "target", "outcome"}}
	for _, f := range v.Findings {
		all := f.overall()
		study.Charts = append(study.Charts, f.Charts...)
		rows = append(rows, []string{f.GPU, f.Suite, fmt.Sprint(all.Points), share(all.Mean), signed(all.Worst), share(f.Target), f.outcome()})
	}
	study.Tables = []report.Table{{Title: "Errors", Rows: rows}}
	return study.WriteHTML(w)
}
