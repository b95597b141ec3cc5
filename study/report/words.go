package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/docs"
)

//go:embed assets/glossary.txt
var glossaryText string

// glossary has the columns of each line of the file, under the first of them.
var glossary = sync.OnceValue(func() map[string][]string {
	entries := map[string][]string{}
	for line := range strings.Lines(glossaryText) {
		if columns := strings.Split(strings.TrimSpace(line), " | "); len(columns) > 1 && line[0] != '#' {
			entries[columns[0]] = columns[1:]
		}
	}
	return entries
})

// words turns our own text, which is written in AMD's terms, into a vendor's.
// A user's text never goes through it.
type words struct{ own *strings.Replacer }

func wordsOf(vendor configs.Vendor) words {
	if vendor == configs.AMD {
		return words{strings.NewReplacer()}
	}
	return words{strings.NewReplacer(
		"a compute unit", "an SM", "A compute unit", "An SM", "compute unit", "SM", "Compute unit", "SM",
		"wave", "warp", "Wave", "Warp", "workgroup", "block", "Workgroup", "Block", "SIMD", "sub-core",
		"the LDS", "shared memory", "The LDS", "Shared memory", " LDS", " shared memory", "LDS", "Shared memory",
		"Vector registers", "Registers", "vector registers", "registers", "Barriers", "Block slots", "their barriers", "their block slots",
	)}
}

func (w words) sprintf(format string, args ...any) string {
	return fmt.Sprintf(w.own.Replace(format), args...)
}

// A term is a name on a page, and what it says of itself on hover.
type term struct{ Name, Help string }

// term looks a key up. One from a later version of a result is its own name.
func (w words) term(key string) term {
	entry := glossary()[key]
	if len(entry) < 2 {
		return term{Name: spaced(key[strings.IndexByte(key, '.')+1:])}
	}
	return term{w.own.Replace(entry[0]), w.own.Replace(entry[1])}
}

// A family groups the stall reasons of both vendors that have one colour and one remedy.
type family string

// A reason is why a wave spent a cycle as it did.
type reason struct {
	family family
	// doing completes "Waves spend their time".
	doing string
}

func (w words) reason(name string) reason {
	entry := glossary()["stall."+name]
	if len(entry) < 2 {
		return reason{"other", "waiting"}
	}
	return reason{family(entry[0]), w.own.Replace(entry[1])}
}

func (w words) stallTerm(name string) term {
	return term{spaced(name), w.sprintf("Cycles that waves spend %s.", w.reason(name).doing)}
}

// counterMeanings has the rows of the manual's tables, under each name in their first column.
var counterMeanings = sync.OnceValue(func() map[string]string {
	meanings := map[string]string{}
	for line := range strings.Lines(strings.ReplaceAll(docs.Counters, "`", "")) {
		names, meaning, _ := strings.Cut(strings.Trim(line, "| \r\n"), " | ")
		if strings.Contains(names, ",") {
			meaning = names + "\n" + meaning
		}
		for name := range strings.SplitSeq(names, ", ") {
			if line[0] == '|' {
				meanings[strings.Replace(name, "UNIT", "*", 1)] = meaning + "."
			}
		}
	}
	return meanings
})

// counterTerm explains a counter by its whole name, by its start or, for a cache, by its last part.
func counterTerm(name string) term {
	meanings, last := counterMeanings(), strings.LastIndexByte(name, '.')+1
	return term{name, cmp.Or(meanings[name], meanings[name[:last]+"*"], meanings[name[last:]])}
}
