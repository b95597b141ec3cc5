package configs

import (
	"bytes"
	"strings"
	"testing"
)

// What was fitted to one architecture is only an estimate for another.
func TestPresetsInheritNoFitFromAnotherTarget(t *testing.T) {
	for _, name := range Presets() {
		doc := mustOpen(t, name)
		for key, from := range doc.origins {
			if mustOpen(t, from.file).Config.Target == doc.Config.Target {
				continue
			}
			_, comment, _ := strings.Cut(string(bytes.Split(from.text, []byte("\n"))[from.entry.line(from.text)-1]), "# ")
			if strings.HasPrefix(comment, "fit") || strings.HasPrefix(comment, "measurement") && comment != "measurement: GCN" {
				t.Errorf("%s inherits %s from %s, where its origin is %q; restate it", name, key, from.file, comment)
			}
		}
	}
}
