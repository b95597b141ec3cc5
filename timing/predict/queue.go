package predict

// waveQueue is a heap of the waves that can go on, the soonest first.
type waveQueue []queued

type queued struct {
	time float64
	wave *replayWave
}

func (q *waveQueue) push(time float64, w *replayWave) {
	*q = append(*q, queued{})
	h, i := *q, len(*q)-1
	for ; i > 0 && h[(i-1)/2].time > time; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = queued{time, w}
}

func (q *waveQueue) pop() queued {
	h := *q
	top, moved := h[0], h[len(h)-1]
	*q, h = h[:len(h)-1], h[:len(h)-1]
	i := 0
	for child := 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].time < h[child].time {
			child++
		}
		if moved.time <= h[child].time {
			break
		}
		h[i] = h[child]
	}
	if i < len(h) {
		h[i] = moved
	}
	return top
}
