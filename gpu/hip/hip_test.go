package hip

import (
	"bytes"
	"debug/elf"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

var update = flag.Bool("update", false, "rewrite the list of calls in docs/hip.md")

func TestForwarderIsUpToDate(t *testing.T) {
	if !bytes.Contains(built, []byte(Forwarder().Stamp())) {
		t.Error("the table or the C source has changed; run go generate ./gpu/hip")
	}
}

func TestForwarderExportsEverythingAndNeedsNoVersion(t *testing.T) {
	for _, major := range []int{oldMajor, newMajor} {
		f, err := elf.NewFile(bytes.NewReader(Library(major)))
		if err != nil {
			t.Fatal(err)
		}
		if names, _ := f.DynString(elf.DT_SONAME); !slices.Equal(names, []string{soname(major)}) {
			t.Errorf("version %d is called %q", major, names)
		}
		symbols, _ := f.DynamicSymbols()
		versions := map[string]string{}
		for _, s := range symbols {
			if versions[s.Name] = s.Version; s.Section == elf.SHN_UNDEF && s.Version != "" {
				t.Errorf("%s needs %s", s.Name, s.Version)
			}
		}
		for _, want := range Forwarder().Functions {
			if versions[want.Name] != want.Version {
				t.Errorf("%s has version %q, want %s", want.Name, versions[want.Name], want.Version)
			}
		}
	}
}

func TestStructuresHaveTheirSizesInC(t *testing.T) {
	got := []uintptr{
		unsafe.Sizeof(oldProperties{}), unsafe.Sizeof(properties{}), unsafe.Sizeof(pointerAttributes{}),
		unsafe.Sizeof(functionAttributes{}), unsafe.Sizeof(copy2DParameters{}), unsafe.Sizeof(copy3DParameters{}),
	}
	if want := []uintptr{792, 1472, 32, 56, 128, 160}; !slices.Equal(got, want) {
		t.Errorf("sizes are %v, want %v", got, want)
	}
}

func TestManualListsTheCalls(t *testing.T) {
	const path, heading = "../../docs/hip.md", "| Kind | Calls |\n|---|---|\n"
	isExported := map[string]bool{}
	for _, f := range Forwarder().Functions {
		isExported[f.Name] = true
	}
	var table strings.Builder
	for _, s := range sections() {
		var names []string
		for _, c := range s.calls {
			for name := range strings.FieldsSeq(c.names) {
				if names = append(names, name); !isExported[name] {
					t.Errorf("%s is not exported", name)
				}
			}
		}
		fmt.Fprintf(&table, "| %s | `%s` |\n", s.title, strings.Join(names, "`, `"))
	}
	manual, err := os.ReadFile(path)
	before, listed, _ := strings.Cut(string(manual), heading)
	if err == nil && *update {
		listed = table.String()
		err = os.WriteFile(path, []byte(before+heading+listed), 0o644)
	}
	if err != nil || listed != table.String() {
		t.Errorf("docs/hip.md is out of date (%v); run go test ./gpu/hip -run Manual -update", err)
	}
}
