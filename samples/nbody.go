package samples

import "math"

const (
	nbodySteps = 8
	timeStep   = 0.125
	// softening is added to each squared distance. It keeps any one pull below
	// 1.6 times the mass, so that close encounters do not amplify rounding.
	softening = 0.25
	// places is how many starting points the bodies share. Bodies that start
	// together stay together, so the host follows each such group as one body.
	// It is a prime, so that the pattern matches no wave or tile.
	places = 251
)

// nbody starts n bodies, of total mass about 1, at rest in a cube of side 2.
// Each takes four floats: x, y, z and mass.
func nbody(j *job, n int) error {
	start := func(i int) float32 {
		if i%4 == 3 {
			return (0.5 + noiseA.unit(i)) / float32(n)
		}
		return noiseB.signed(i % (4 * places))
	}
	bodies, moved, velocities := fill(j, 4*n, start), zeros[float32](j, 4*n), zeros[float32](j, 4*n)
	for range nbodySteps {
		j.launchEach("nbody", n, bodies, moved, velocities, n, timeStep, softening)
		bodies, moved = moved, bodies
	}

	groups := make([]body, min(n, places))
	for i := range n {
		g := &groups[i%places]
		g.position = [3]float64{float64(start(4 * i)), float64(start(4*i + 1)), float64(start(4*i + 2))}
		g.mass += float64(start(4*i + 3))
	}
	for range nbodySteps {
		gravitate(groups)
	}
	// Accelerations, speeds and positions stay below about 1 over the unit of
	// time simulated. A pull takes a dozen roundings, and the n roundings of its
	// sum add up as a random walk; the factor 4 is the margin on that.
	allow := tolerance{absolute: 4 * (12 + math.Sqrt(float64(n))) * roundoff}
	if err := check(j, "velocities", velocities, allow, func(i int) float64 {
		if i%4 == 3 {
			return 0
		}
		return groups[i/4%places].velocity[i%4]
	}); err != nil {
		return err
	}
	return check(j, "bodies", bodies, allow, func(i int) float64 {
		if i%4 == 3 {
			return float64(start(i))
		}
		return groups[i/4%places].position[i%4]
	})
}

type body struct {
	position, velocity [3]float64
	mass               float64
}

// gravitate advances one step, and visits each pair once.
func gravitate(bodies []body) {
	for i := range bodies {
		for k := range i {
			a, b := &bodies[i], &bodies[k]
			dx, dy, dz := b.position[0]-a.position[0], b.position[1]-a.position[1], b.position[2]-a.position[2]
			square := softening + dx*dx + dy*dy + dz*dz
			kick := timeStep / (square * math.Sqrt(square))
			a.accelerate(kick*b.mass, dx, dy, dz)
			b.accelerate(-kick*a.mass, dx, dy, dz)
		}
	}
	for i := range bodies {
		for axis, speed := range bodies[i].velocity {
			bodies[i].position[axis] += speed * timeStep
		}
	}
}

func (b *body) accelerate(scale, x, y, z float64) {
	b.velocity[0] += scale * x
	b.velocity[1] += scale * y
	b.velocity[2] += scale * z
}
