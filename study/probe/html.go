package probe

import (
	"io"

	"github.com/lockstep/lockstep/study/report"
)

// WriteHTML writes a page of the charts, the conclusions and the points.
func (r *Report) WriteHTML(w io.Writer) error {
	study := report.Study{
		Title: "The " + r.Probe + " probe on " + r.GPU, Notes: r.Notes, Charts: Charts(r.GPU, r.Rows),
		Tables: []report.Table{{Title: "Levels", Rows: r.levelRows()}, {Title: "Error against the measurements", Rows: r.errorRows()}},
	}
	for _, c := range study.Charts {
		study.Tables = append(study.Tables, report.Table{Title: c.Title + ", in " + c.Y.Label, Rows: tabulate(c), Folded: true})
	}
	return study.WriteHTML(w)
}
