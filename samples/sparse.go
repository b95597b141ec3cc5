package samples

// The samples in this file follow indices to scattered places, and diverge.

// graph is a directed graph, or the pattern of a square matrix, in compressed
// sparse rows: the edges of v lead to targets[starts[v]:starts[v+1]].
type graph struct{ starts, targets []int32 }

// randomGraph gives each of n vertices from 1 to most edges, to anywhere.
func randomGraph(n, most int) graph {
	starts := make([]int32, n+1)
	for v := range n {
		starts[v+1] = starts[v] + 1 + int32(noiseA.below(v, most))
	}
	return graph{starts, tabulate(int(starts[n]), func(k int) int32 { return int32(noiseB.below(k, n)) })}
}

func spmv(j *job, n int) error {
	const longestRow = 15
	g := randomGraph(n, longestRow)
	values, x := noiseC.unit, noiseD.unit
	y := zeros[float32](j, n)
	j.launchEach("spmv", n, upload(j, g.starts), upload(j, g.targets), fill(j, len(g.targets), values), fill(j, n, x), y, n)
	return check(j, "y", y, roundings(longestRow), func(row int) (sum float64) {
		for k := g.starts[row]; k < g.starts[row+1]; k++ {
			sum += float64(values(int(k))) * float64(x(int(g.targets[k])))
		}
		return sum
	})
}

const unvisited = -1

func bfs(j *job, n int) error {
	const mostEdges = 7
	g := randomGraph(n, mostEdges)
	want := tabulate(n, func(int) int32 { return unvisited })
	want[0] = 0
	starts, neighbours := upload(j, g.starts), upload(j, g.targets)
	depths, deepest := upload(j, want), zeros[int32](j, 1)
	// The search goes on for as long as each level finds a deeper vertex.
	for depth, reached := 0, []int32{0}; depth < n && int(reached[0]) == depth; depth++ {
		j.launchEach("bfs", n, starts, neighbours, depths, deepest, depth, n)
		if j.alive() {
			j.err = deepest.Read(reached)
		}
	}

	for queue := []int32{0}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		for _, w := range g.targets[g.starts[v]:g.starts[v+1]] {
			if want[w] == unvisited {
				want[w] = want[v] + 1
				queue = append(queue, w)
			}
		}
	}
	return check(j, "depths", depths, exact, func(v int) float64 { return float64(want[v]) })
}
