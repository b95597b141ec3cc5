package cache

import (
	"fmt"
	"strings"
	"testing"
)

// stubborn is a faulty policy, which always chooses one way.
type stubborn int

func (stubborn) Insert(_, _ int, _ bool)      {}
func (stubborn) Touch(_, _ int)               {}
func (p stubborn) Victim(_ int, _ uint64) int { return int(p) }

// Way 0 is being fetched into, so asking such a policy again would never end.
func TestAVictimThatIsNoCandidateIsNamed(t *testing.T) {
	for _, way := range []stubborn{-1, 0, 2, 64} {
		t.Run(fmt.Sprint(way), func(t *testing.T) {
			defer func() {
				if got, want := fmt.Sprint(recover()), fmt.Sprintf("cache.stubborn chose way %d", way); !strings.Contains(got, want) {
					t.Errorf("got %s, want %s", got, want)
				}
			}()
			full := tagStore{hints: []hints{0x0101}, lines: []line{{miss: 1}, {}}, sets: 1, ways: 2, words: 1, policy: way}
			full.victim(0, 0b11)
		})
	}
}
