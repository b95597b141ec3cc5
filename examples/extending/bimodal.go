package main

import "github.com/lockstep/lockstep/mem/cache"

func init() { cache.Policies["bimodal"] = newBimodal }

// bimodal is bimodal insertion (Qureshi et al., ISCA 2007). It evicts the line
// that was used longest ago, but most new lines count as oldest until they hit,
// so a loop too large for the cache keeps part of itself there.
type bimodal struct {
	ways       int
	lastUse    []uint64 // of each way of each set
	uses, news uint64
}

func newBimodal(sets, ways int) cache.Policy {
	return &bimodal{ways: ways, lastUse: make([]uint64, sets*ways)}
}

func (p *bimodal) Touch(set, way int) {
	p.uses++
	p.lastUse[set*p.ways+way] = p.uses
}

func (p *bimodal) Insert(set, way int, nonTemporal bool) {
	p.lastUse[set*p.ways+way] = 0
	if p.news++; p.news%32 == 0 && !nonTemporal {
		p.Touch(set, way)
	}
}

func (p *bimodal) Victim(set int, candidates uint64) int {
	lastUse, victim := p.lastUse[set*p.ways:][:p.ways], -1
	for way, use := range lastUse {
		if candidates>>way&1 != 0 && (victim < 0 || use < lastUse[victim]) {
			victim = way
		}
	}
	return victim
}
