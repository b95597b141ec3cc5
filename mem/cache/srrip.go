package cache

// srrip is static re-reference interval prediction (Jaleel et al., ISCA 2010).
// A new line is expected back late, so a scan cannot push out lines that have hit.
type srrip struct {
	ways     int
	interval []uint8
}

const distant = 3

func newSRRIP(sets, ways int) Policy { return &srrip{ways, make([]uint8, sets*ways)} }

func (p *srrip) Insert(set, way int, nonTemporal bool) {
	p.interval[set*p.ways+way] = distant - 1
	if nonTemporal {
		p.interval[set*p.ways+way] = distant
	}
}

func (p *srrip) Touch(set, way int) { p.interval[set*p.ways+way] = 0 }

func (p *srrip) Victim(set int, candidates uint64) int {
	intervals := p.interval[set*p.ways:][:p.ways]
	for {
		for way, interval := range intervals {
			if interval == distant && candidates>>way&1 != 0 {
				return way
			}
		}
		for way, interval := range intervals {
			intervals[way] = min(interval+1, distant)
		}
	}
}
