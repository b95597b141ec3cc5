// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Names longer than this are not typed by hand, and are slow to compare.
const maxName = 1024

// Nearest returns the choice that is the fewest edits from name, ignoring case,
// and whether it is near enough to be a likely slip.
func Nearest(name string, choices []string) (nearest string, likely bool) {
	name = strings.ToLower(name[:min(len(name), maxName)])
	least := -1
	for _, choice := range choices {
		edits := levenshtein.ComputeDistance(name, strings.ToLower(choice[:min(len(choice), maxName)]))
		if least < 0 || edits < least {
			nearest, least = choice, edits
		}
	}
	return nearest, least >= 0 && least <= max(2, utf8.RuneCountInString(name)/3)
}

// Hint ends a message about an unknown name. It asks whether the user meant a
// near choice, or else lists the first few.
func Hint(name string, choices []string) string {
	if nearest, likely := Nearest(name, choices); likely {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return List(choices)
}

// List ends a message about an unknown name with the first few choices.
func List(choices []string) string {
	const most = 20
	if len(choices) == 0 {
		return "there are none"
	}
	list := "choose from " + strings.Join(choices[:min(len(choices), most)], ", ")
	if len(choices) > most {
		list += fmt.Sprintf(" and %d more", len(choices)-most)
	}
	return list
}
