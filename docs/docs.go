// Package docs gives the program those parts of the manual that it quotes, so
// that they are written only once.
package docs

import "embed"

// Counters is counters.md. Its tables explain each counter in a page.
//
//go:embed counters.md
var Counters string

// Labs holds the folder labs, which the command prints.
//
//go:embed labs/*.md
var Labs embed.FS
