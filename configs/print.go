package configs

import (
	"bytes"
	"fmt"

	"github.com/pelletier/go-toml/v2"
)

// TOML returns the config in full, as a file that loads without a base. Each
// value has its meaning above it and, unless it has changed, its origin beside it.
func (d *Document) TOML() ([]byte, error) {
	var out bytes.Buffer
	out.WriteString(`# A GPU for Lockstep. Edit it, then run: lockstep run --gpu FILE ...
# Beside a value is its origin: a vendor's or standard's "specification", a
# published "measurement", a "fit" to a microbenchmark, or an "estimate".

`)
	section := ""
	for _, k := range keysOf(d.Config) {
		if k.section != section {
			section = k.section
			fmt.Fprintf(&out, "\n# %s\n[%s]\n", k.about, section)
		}
		value := k.in(d.Config).Interface()
		line, err := toml.Marshal(map[string]any{k.leaf: value})
		if err != nil {
			return nil, err
		}
		line = bytes.TrimSpace(line)
		if !bytes.ContainsAny(line, `"\`) {
			line = bytes.ReplaceAll(line, []byte("'"), []byte(`"`)) // the quotes of the presets and the manual
		}
		fmt.Fprintf(&out, "# %s\n%s", k.tag.Get("comment"), line)
		if from := d.origins[k.name]; from.value == value && from.entry.comment != "" {
			fmt.Fprintf(&out, " # %s", from.entry.comment)
		}
		out.WriteByte('\n')
	}
	return out.Bytes(), nil
}
