package core

import (
	"slices"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/coalesce"
	"github.com/lockstep/lockstep/mem/hierarchy"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/grid"
)

// Die is what the cores of one die share on their host thread.
type Die struct {
	Config *configs.Config
	Number int
	Memory *hierarchy.Die
	// Rooms has one for each core.
	Rooms []Room
	// Epoch counts commits.
	Epoch uint64

	// waiting has the launches with workgroups to place.
	waiting []*Work
	// dispatcher is woken when one of those fits, or a launch is done here.
	dispatcher sim.Alarm

	counts       []Counts
	sharedCounts []SharedCounts
	coalescer    coalesce.Coalescer
	cacheBanks   coalesce.Banks
	// burst takes each trace while it is written.
	burst      isa.Trace
	recordings recordings
}

// NewDie returns die number, with empty cores.
func NewDie(c *configs.Config, number int, memory *hierarchy.Die, counters *sim.Counters, dispatcher sim.Alarm) *Die {
	d := &Die{
		Config: c, Number: number, Memory: memory, Rooms: make([]Room, c.Compute.Units), dispatcher: dispatcher, cacheBanks: coalesce.NewBanks(c),
		counts: sim.Count[Counts](counters, "cu"), sharedCounts: sim.Count[SharedCounts](counters, "shared"),
	}
	for i := range d.Rooms {
		d.Rooms[i].init(&c.CU)
	}
	return d
}

// Group is a resident workgroup.
type Group struct {
	// Live is nil if the record is not in use.
	Live *grid.Group
	Work *Work
	// Unit numbers its core within the die.
	Unit int
	Room *Room
	// waves counts those that still hold a slot.
	waves int
}

// scratchRegion is the addresses that each owner's private memory may take.
const scratchRegion space.Addr = 1 << 38

// Place gives a launch's next workgroup room on a core, which is part of an engine.
func (d *Die) Place(now sim.Cycle, k *Work, unit, engine int) *Group {
	room := &d.Rooms[unit]
	g, slot := room.take(&k.Need)
	// Successive groups in a slot reuse its private memory, as they do in hardware.
	index := (slot*d.Config.Compute.Dies+d.Number)*len(d.Rooms) + unit
	scratch := mem.PrivateBase + space.Addr(k.Owner)*scratchRegion + space.Addr(index*k.Need.Waves*k.Need.ScratchBytes)
	live := k.Share.Start(isa.Placement{Die: d.Number, Engine: engine, Core: unit, Scratch: scratch})
	*g = Group{Live: live, Work: k, Unit: unit, Room: room, waves: len(live.Waves)}
	if !k.Share.HasWaiting() {
		d.waiting = slices.DeleteFunc(d.waiting, func(other *Work) bool { return other == k })
	}
	k.Counts.Groups++
	k.Counts.Waves += uint64(g.waves)
	u := &k.Units[unit]
	if u.resident == 0 {
		u.since = max(now, u.until)
	}
	u.Groups, u.resident = u.Groups+1, u.resident+g.waves
	k.resident, k.placed = k.resident+uint64(g.waves), k.placed+uint64(g.waves)*uint64(now)
	return g
}

// Account counts the life of a wave that has ended, or is abandoned.
func (g *Group) Account(placed, end sim.Cycle) {
	k := g.Work
	k.Counts.WaveCycles += uint64(end - placed)
	u := &k.Units[g.Unit]
	u.WaveCycles += uint64(end - placed)
	if u.resident, u.until = u.resident-1, max(u.until, end); u.resident == 0 {
		k.Counts.ActiveCycles += uint64(max(u.until, u.since) - u.since)
	}
	k.resident, k.placed = k.resident-1, k.placed-uint64(placed)
}

// Retire frees the slot of a wave that lived until end on a SIMD and, after the
// last, what its workgroup held.
func (g *Group) Retire(simd int, placed, end sim.Cycle) {
	k, room := g.Work, g.Room
	g.Account(placed, end)
	room.reserve(simd, -1, &k.Need)
	if g.waves--; g.waves == 0 {
		g.Live.End()
		g.Live = nil
		room.release(&k.Need)
	}
	if k.Done() || slices.ContainsFunc(k.Die.waiting, func(other *Work) bool { return room.Fits(&other.Need) }) {
		k.Die.dispatcher.At(end)
	}
}
