package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/gpu"
)

// These tests have more groups than a GPU has dies, since each die sees the
// stores of the others late.
const (
	rivalGroups = 12
	rivals      = rivalGroups * GroupSize
)

// onEveryRunner launches kernel k(memory, out) on zeros, in each mode and on one
// host thread and on two.
func onEveryRunner(t *testing.T, source string, words, outputs int, check func(t *testing.T, memory, out []uint32)) {
	t.Helper()
	onPlatforms(t, func(p *platform) bool { return p.contention }, func(t *testing.T, p *platform) {
		binary := p.build(t, source)
		for _, mode := range bothModes {
			for _, threads := range []int{1, 2} {
				t.Run(fmt.Sprint(mode, "/", threads), func(t *testing.T) {
					d := must(gpu.Open(p.gpu, gpu.Options{Mode: mode, Threads: threads}))(t)
					memory, out := must(gpu.Upload(d, "memory", make([]uint32, words)))(t), must(gpu.Upload(d, "out", make([]uint32, outputs)))(t)
					geometry := gpu.Geometry{Grid: gpu.Dim{rivalGroups}, Block: gpu.Dim{GroupSize}}
					if err := must(must(d.Load(binary))(t).Kernel("k"))(t).Launch(t.Context(), geometry, memory, out); err != nil {
						t.Fatal(err)
					}
					check(t, must(memory.Download())(t), must(out.Download())(t))
				})
			}
		}
	})
}

// access is something that a thread does to a word, on a GPU and on the host. It
// is given p and x, and may leave a value in seen.
type access struct {
	source string
	model  func(p *uint32, x uint32) (seen uint32)
}

func replace(p *uint32, x uint32) (old uint32) {
	old, *p = *p, x
	return old
}

var (
	blindAdd = access{"atomicAdd(p, x)", func(p *uint32, x uint32) uint32 { *p += x; return 0 }}
	accesses = []access{
		blindAdd,
		{"*p = x", func(p *uint32, x uint32) uint32 { *p = x; return 0 }},
		{"*(volatile unsigned *)p = x", func(p *uint32, x uint32) uint32 { *p = x; return 0 }},
		{"((char *)p)[1] = x", func(p *uint32, x uint32) uint32 { *p = *p&^0xff00 | x&0xff<<8; return 0 }},
		{"seen = *p", func(p *uint32, _ uint32) uint32 { return *p }},
		{"seen = *(volatile unsigned *)p", func(p *uint32, _ uint32) uint32 { return *p }},
		{"seen = atomicAdd(p, x)", func(p *uint32, x uint32) uint32 { return replace(p, *p+x) }},
		{"seen = atomic_exchange(p, x)", replace},
		{"atomicMax(p, x)", func(p *uint32, x uint32) uint32 { *p = max(*p, x); return 0 }},
		// A byte's atomic is a loop around one of the whole word.
		{"seen = atomic_add((u8 *)p, u8(x))", func(p *uint32, x uint32) uint32 { return replace(p, *p&^0xff|(*p+x)&0xff) & 0xff }},
	}
)

// word is the index of a word of memory, on a GPU and on the host.
type word struct {
	source string
	index  func(group, thread int) int
}

// Memory starts with threes: a word of one thread's own, between
// words of other groups; a sum that many share; and a counter of tickets.
const sharedWords = 5

var (
	ownWords = []word{
		{"3 * (thread * GROUPS + group)", func(group, thread int) int { return 3 * (thread*rivalGroups + group) }},
		{"3 * RIVALS + group * GROUP_SIZE + thread", func(group, thread int) int { return 3*rivals + group*GroupSize + thread }},
	}
	sumWords = []word{
		{"3 * (thread % SHARED_WORDS) + 1", func(_, thread int) int { return 3*(thread%sharedWords) + 1 }},
		{"3 * (group % SHARED_WORDS) + 1", func(group, _ int) int { return 3*(group%sharedWords) + 1 }},
	}
)

const mixedPrologue = `extern "C" __global__ void k(unsigned *memory, unsigned *out) {
unsigned group = blockIdx.x, thread = threadIdx.x, id = group * GROUP_SIZE + thread, *p, x, seen;
`

// mixture is a kernel being written, and what it must leave behind.
type mixture struct {
	source      string
	memory, out []uint32
	// turn is how far the threads of a group have passed their words round.
	turn int
	// ticketRows lists the rows of out that hold tickets, whose order is free.
	ticketRows []int
}

func (m *mixture) add(a access, w word, salt uint32) {
	m.source += fmt.Sprintf("p = &memory[%s], x = (id + 1) * %du, seen = 0;\n%s;\nout[%d + id] = seen;\nasm volatile(\"\" ::: \"memory\");\n",
		w.source, salt, a.source, len(m.out))
	for id := range rivals {
		m.out = append(m.out, a.model(&m.memory[w.index(id/GroupSize, (id+m.turn)%GroupSize)], uint32(id+1)*salt))
	}
}

func mix(r *rand.Rand, steps int) *mixture {
	m := &mixture{memory: make([]uint32, 4*rivals)}
	m.source = fmt.Sprintf("#define GROUPS %d\n#define RIVALS %d\n#define SHARED_WORDS %d\n%s",
		rivalGroups, rivals, sharedWords, mixedPrologue)
	for range steps {
		switch r.IntN(12) {
		case 0:
			m.turn += r.IntN(GroupSize)
			m.source += fmt.Sprintf("__syncthreads();\nthread = (id + %d) %% GROUP_SIZE;\n", m.turn)
		case 1, 2:
			m.add(blindAdd, pick(r, sumWords), r.Uint32())
		case 3:
			m.ticketRows = append(m.ticketRows, len(m.out)/rivals)
			m.add(access{"seen = atomicAdd(p, 1)", func(p *uint32, _ uint32) uint32 { return replace(p, *p+1) }},
				word{"2", func(_, _ int) int { return 2 }}, 0)
		default:
			m.add(pick(r, accesses), pick(r, ownWords), r.Uint32())
		}
	}
	m.source += "}\n"
	return m
}

// sortTickets deals the tickets in out again, in the host's order.
func (m *mixture) sortTickets(out []uint32) {
	var tickets []uint32
	for _, row := range m.ticketRows {
		tickets = append(tickets, out[row*rivals:][:rivals]...)
	}
	slices.Sort(tickets)
	for i, row := range m.ticketRows {
		copy(out[row*rivals:][:rivals], tickets[i*rivals:])
	}
}

func TestMixedAccessesAgreeWithTheHost(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		m := mix(rand.New(rand.NewPCG(seed, 0)), 100)
		onEveryRunner(t, m.source, len(m.memory), len(m.out), func(t *testing.T, memory, out []uint32) {
			m.sortTickets(out)
			for i := range out {
				if out[i] != m.out[i] {
					t.Fatalf("seed %d: thread %d saw %#x in access %d, want %#x", seed, i%rivals, out[i], i/rivals, m.out[i])
				}
			}
			if !slices.Equal(memory, m.memory) {
				t.Errorf("seed %d leaves the wrong words in memory", seed)
			}
		})
	}
}

// Two threads on different dies each raise a flag and then look at the other's,
// as in Dekker's lock. At least one must see that it is not alone.
func TestAStoreIsVisibleBeforeALaterLoad(t *testing.T) {
	for name, body := range map[string]string{
		"sequential": "store_in_order(&flags[id], 1); out[id] = load_in_order(&flags[other]);",
		"fenced":     "store_relaxed(&flags[id], 1); __threadfence(); out[id] = load_relaxed(&flags[other]);",
		"volatile":   "((volatile unsigned *)flags)[id] = 1; __threadfence(); out[id] = ((volatile unsigned *)flags)[other];",
	} {
		t.Run(name, func(t *testing.T) {
			source := fmt.Sprintf(`
extern "C" __global__ void k(unsigned *flags, unsigned *out) {
  unsigned id = blockIdx.x * blockDim.x + threadIdx.x, other = id ^ blockDim.x;
  %s
}`, body)
			onEveryRunner(t, source, rivals, rivals, func(t *testing.T, _, out []uint32) {
				for id := range out {
					if out[id]|out[id^GroupSize] == 0 {
						t.Fatalf("neither thread %d nor thread %d saw the other's flag", id, id^GroupSize)
					}
				}
			})
		})
	}
}
