package configs

import (
	"testing"
)

// Users keep complete configs with no base. The file is one from the first
// release, and must not be edited: a new key needs a value for those that lack it.
func TestAStoredConfigStillOpens(t *testing.T) {
	c, err := Load("testdata/stored.toml")
	if err != nil {
		t.Fatal(err)
	}
	if c.L2.Size != 4<<20 || c.Compute.Dies != 8 || c.DRAM.Map != "mi300" {
		t.Errorf("it opened as %+v", c)
	}
}
