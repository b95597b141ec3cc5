package samples

import "math"

const (
	nbodySteps = 8
	timeStep   = 0.125
	// softening is added to each squared distance. It keeps any one pull below
	// 1.6 times the mass, so that close encounters do not amplify rounding.
	softening = 0.25
)

// nbody starts n bodies, of total mass about 1, at rest in a cube of side 2.
// Each takes four floats: x, y, z and mass.
func nbody(j *job, n int) error {
	start := tabulate(4*n, func(i int) float32 {
		if i%4 == 3 {
			return (0.5 + noiseA.unit(i)) / float32(n)
		}
		return noiseA.signed(i)
	})
	bodies, moved, velocities := upload(j, start), zeros[float32](j, 4*n), zeros[float32](j, 4*n)
	for range nbodySteps {
		j.launchEach("nbody", n, bodies, moved, velocities, n, timeStep, softening)
		bodies, moved = moved, bodies
	}

	wantBodies, wantVelocities := make([][4]float64, n), make([][4]float64, n)
	for i, value := range start {
		wantBodies[i/4][i%4] = float64(value)
	}
	for step := 0; step < nbodySteps && j.alive(); step++ {
		gravitate(wantBodies, wantVelocities)
	}
	// Accelerations, speeds and positions stay below about 1 over the unit of
	// time simulated. A pull takes a dozen roundings, and the n roundings of its
	// sum add up as a random walk; the factor 4 is the margin on that.
	allow := tolerance{absolute: 4 * (12 + math.Sqrt(float64(n))) * roundoff}
	if err := check(j, "velocities", velocities, allow, func(i int) float64 { return wantVelocities[i/4][i%4] }); err != nil {
		return err
	}
	return check(j, "bodies", bodies, allow, func(i int) float64 { return wantBodies[i/4][i%4] })
}

// gravitate advances one step, and visits each pair once.
func gravitate(bodies, velocities [][4]float64) {
	for i := range bodies {
		a := &bodies[i]
		var x, y, z float64
		for k := range i {
			b, v := &bodies[k], &velocities[k]
			dx, dy, dz := b[0]-a[0], b[1]-a[1], b[2]-a[2]
			square := softening + dx*dx + dy*dy + dz*dz
			kick := timeStep / (square * math.Sqrt(square))
			onA, onB := kick*b[3], kick*a[3]
			x, y, z = x+onA*dx, y+onA*dy, z+onA*dz
			v[0], v[1], v[2] = v[0]-onB*dx, v[1]-onB*dy, v[2]-onB*dz
		}
		v := &velocities[i]
		v[0], v[1], v[2] = v[0]+x, v[1]+y, v[2]+z
	}
	for i := range bodies {
		for axis := range 3 {
			bodies[i][axis] += velocities[i][axis] * timeStep
		}
	}
}
