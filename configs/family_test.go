package configs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAConfigHasOnlyItsFamilysKeys(t *testing.T) {
	for _, c := range []struct{ preset, setting, want string }{
		{"a100", "mall.size=8MiB", "mall.size: a GPU with target sm_80 has no such part"},
		{"a100", "read_only.size=8KiB", "no such part"},
		{"mi300x", "cu.register_banks=2", "no such part"},
		{"mi300x", "target=sm_80", "start from a GPU such as a100"},
		{"a100", "shared.carveouts=8KiB 16", "<nil>"},
		{"a100", "shared.carveouts=8KB", "write a list like"},
		{"a100", "target=sm_90", "<nil>"},
	} {
		if got := fmt.Sprint(mustOpen(t, c.preset).Config.Override(c.setting)); !strings.Contains(got, c.want) {
			t.Errorf("%s on %s: %s, want %s", c.setting, c.preset, got, c.want)
		}
	}
	path := filepath.Join(t.TempDir(), "gpu.toml")
	if err := os.WriteFile(path, []byte("base = \"h100\"\n[scalar]\nsize = \"8KiB\"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(path); !strings.Contains(fmt.Sprint(err), "gpu.toml:3: scalar.size") {
		t.Errorf("a foreign key in a file: %v", err)
	}
}
