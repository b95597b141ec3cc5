package amd

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/amd/codeobject"
	"github.com/lockstep/lockstep/isa/amd/insts"
	"github.com/lockstep/lockstep/isa/lanes"
	"github.com/lockstep/lockstep/mem/space"
)

// objectFor is objectOf for source of any target, such as "gfx906:sramecc-",
// ended with s_endpgm.
func objectFor(t *testing.T, target, source string) *codeobject.Object {
	t.Helper()
	processor, _, _ := strings.Cut(target, ":")
	text := ".text\n" + strings.ReplaceAll(source, ";", "\n") + "\ns_endpgm\n"
	assembled, err := codeobject.Parse(toolchain.AssembleFor(t, toolchain.Target(processor), text))
	must(t, err)
	object := objectOf(assembled.Text[0].Data)
	if object.Target = assembled.Target; strings.HasSuffix(target, ":sramecc-") {
		object.Target.SRAMECC = codeobject.FeatureOff
	}
	return object
}

var oneWave = Dispatch{Grid: isa.Dim{1, 1, 1}, Block: isa.Dim{lanes.Count, 1, 1}}

func rigFor(t *testing.T, target, source string) *rig {
	t.Helper()
	return rigOf(t, objectFor(t, target, source), oneWave)
}

func TestOnlyVegaHasARegisterForEachWorkItemID(t *testing.T) {
	block := Dispatch{Grid: oneWave.Grid, Block: isa.Dim{2, 4, 8}}
	x := vecOf(func(lane uint32) uint32 { return lane % 2 })
	y := vecOf(func(lane uint32) uint32 { return lane / 2 % 4 })
	z := vecOf(func(lane uint32) uint32 { return lane / 8 })
	r := rigOf(t, objectFor(t, "gfx900", ""), block)
	r.wantVec(0, x)
	r.wantVec(1, y)
	r.wantVec(2, z)
	r = rigOf(t, objectFor(t, "gfx90a", ""), block)
	r.wantVec(0, vecOf(func(lane uint32) uint32 { return x[lane] | y[lane]<<10 | z[lane]<<20 }))
	r.wantVec(1, lanes.Vec{})
}

func TestCacheBitsBecomeScopes(t *testing.T) {
	type meaning struct {
		action             isa.Action
		scope              isa.Scope
		nonTemporal, timed bool
	}
	for line, want := range map[string]meaning{
		"global_load_dword v0, v0, s[0:1]":          {isa.Load, isa.ScopeWave, false, false},
		"global_load_dword v0, v0, s[0:1] slc":      {isa.Load, isa.ScopeWave, true, false},
		"global_load_dword v0, v0, s[0:1] glc":      {isa.Load, isa.ScopeDevice, false, true},
		"flat_load_dword v0, v[0:1] glc scc":        {isa.Load, isa.ScopeSystem, false, true},
		"buffer_load_dword v0, off, s[0:3], 0 glc":  {isa.Load, isa.ScopeDevice, false, true},
		"global_store_dword v0, v0, s[0:1] glc slc": {isa.Store, isa.ScopeDevice, true, true},
		"global_atomic_add v0, v0, v0, s[0:1] glc":  {isa.AtomicReturn, isa.ScopeDevice, false, true},
		"buffer_wbinvl1":                            {isa.Invalidate, isa.ScopeDevice, false, true},
		"buffer_wbinvl1_vol":                        {isa.Invalidate, isa.ScopeDevice, false, true},
		"buffer_invl2":                              {isa.Invalidate, isa.ScopeSystem, false, true},
		"buffer_wbl2":                               {isa.WriteBack, isa.ScopeSystem, false, true},
	} {
		l := rigFor(t, "gfx90a", line).launch
		if got := (meaning{l.code[0].Action, l.code[0].Scope, l.code[0].NonTemporal, l.ops[0].timed}); got != want {
			t.Errorf("%s is %+v, want %+v", line, got, want)
		}
	}
}

// A release is a wait and a plain store. Whoever sees the flag must see the sum.
func TestPlainStoreDoesNotOvertakeAnAtomic(t *testing.T) {
	r := rigFor(t, "gfx906", "global_atomic_add v1, v0, s[0:1]; s_waitcnt vmcnt(0); global_store_dword v1, v0, s[0:1] offset:512")
	if n, stop := r.Run(isa.Clock{}, nil, 10); n != 2 || stop != isa.StopCommit {
		t.Errorf("the burst ran %d instructions and stopped with %v", n, stop)
	}
}

func TestD16LoadsKeepTheOtherHalfWithoutECC(t *testing.T) {
	for target, kept := range map[string]uint32{"gfx900": 0xbeef, "gfx906:sramecc-": 0xbeef, "gfx906": 0, "gfx90a": 0} {
		r := rigFor(t, target, "v_mov_b32 v4, 0xdeadbeef; global_load_short_d16_hi v4, v1, s[0:1]")
		r.run()
		r.wantVec(4, stride(dword(noise, 0)<<16|kept, 0))
	}
}

func TestCDNA2AtomicFlushesDenormals(t *testing.T) {
	for target, want := range map[string]uint32{"gfx942": 3 + lanes.Count, "gfx90a": 0} {
		r := rigFor(t, target, "v_mov_b32 v2, 1; global_atomic_add_f32 v1, v2, s[0:1]")
		must(t, r.space.Write(r.buffer, []byte{3, 0, 0, 0}))
		if r.run(); dword(r.contents(), 0) != want {
			t.Errorf("%s leaves %#x, want %#x", target, dword(r.contents(), 0), want)
		}
	}
}

func TestLoadIntoLDSByItsBit(t *testing.T) {
	r := rigFor(t, "gfx900", "v_lshlrev_b32 v1, 3, v0; s_mov_b32 m0, 256; global_load_dword v1, s[0:1] lds; v_lshlrev_b32 v1, 2, v0; ds_read_b32 v2, v1 offset:256")
	r.run()
	r.wantVec(2, noiseAt(stride(0, 8)))
}

// scratchRig has the resource in s[0:3], flat_scratch_init in s[4:5] and the
// wave's offset in s6.
func scratchRig(t *testing.T, source string) *rig {
	t.Helper()
	object := objectFor(t, "gfx906", "s_add_u32 s0, s0, s6; s_addc_u32 s1, s1, 0;"+source)
	d := &object.Kernels[0].Descriptor
	d.EnablePrivateSegmentBuffer, d.EnableFlatScratchInit, d.EnablePrivateSegment, d.UserSGPRs = true, true, true, 6
	return rigOf(t, object, oneWave)
}

func TestEveryRouteReachesTheSamePrivateMemory(t *testing.T) {
	r := scratchRig(t, `s_add_u32 flat_scratch_lo, s4, s6; s_addc_u32 flat_scratch_hi, s5, 0
		s_movk_i32 s32, 16*64; buffer_store_dword v0, off, s[0:3], s32 offset:8
		v_mov_b32 v4, 28; v_mov_b32 v3, -4; buffer_load_dword v10, v3, s[0:3], 0 offen offset:28
		scratch_load_dword v11, v4, off offset:-4
		s_mov_b32 s8, 24; scratch_load_dword v12, off, s8
		s_mov_b64 s[8:9], src_private_base; v_mov_b32 v5, 24; v_mov_b32 v6, s9; flat_load_dword v13, v[5:6]`)
	r.run()
	for reg := 10; reg <= 13; reg++ {
		r.wantVec(reg, stride(0, 1))
	}
	for _, access := range r.globals {
		if access.Low != 24*lanes.Count || access.Shape != space.Contiguous {
			t.Errorf("the caches see an access of shape %d at %d", access.Shape, access.Low)
		}
	}
}

func TestMisusedPrivateMemoryFaults(t *testing.T) {
	scratchRig(t, "buffer_load_dword v1, off, s[0:3], 0 offset:256").wantFault(0, "offset 256 of private memory")
	scratchRig(t, "buffer_load_dword v1, off, s[0:3], 4").wantFault(-1, "other work-items")
	scratchRig(t, "scratch_load_dword v1, v2, off").wantFault(-1, "flat_scratch does not hold")
}

func TestOlderTargetsRefuseByName(t *testing.T) {
	for line, want := range map[string]string{
		"image_load v[0:3], v4, s[0:7] dmask:0xf":      "image instructions",
		"exp mrt0 v0, v0, v0, v0":                      "exp instructions",
		"v_interp_p1_f32 v0, v1, attr0.x":              "v_interp instructions",
		"buffer_load_dword v[0:1], off, s[0:3], 0 tfe": "buffer_load_dword with tfe",
		"ds_add_u32 v0, v1 gds":                        "ds_add_u32 on the global data share",
		"s_getreg_b32 s0, hwreg(20)":                   "hardware register 20",
	} {
		rigFor(t, insts.GFX900.String(), line).wantFault(-1, want)
	}
}
