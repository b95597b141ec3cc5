package insts

// This file has the fields that read addresses. One starts with its offset, and
// the fields after that add its registers.

func offset(at, n int) field {
	return func(d *decoder) { d.add(Operand{Kind: Memory, Address: absolute(d.signed(at, n))}) }
}

func constantLoad(d *decoder) { d.add(d.constant(d.in.SrcType)) }

func base(at int, words uint8) field {
	return func(d *decoder) { d.last().Base, d.last().BaseWords = d.registers(at, words, false).Reg, words }
}

func uniformBase(at int, words uint8) field {
	return func(d *decoder) {
		usesUniform(d)
		o := d.last()
		o.Uniform, o.UniformWords, o.notation = d.registers(at, words, true).Reg, words, withUniform
	}
}

// scale reads the factor of a shared address's register. Hopper's compiler uses none.
func scale(d *decoder) {
	if d.in.Target == SM80 {
		d.last().Scale = [...]uint8{1, 4, 8, 16}[d.take(78, 2)]
	}
}

// pointer is a register, or with the flag E a pair, and an offset.
func pointer(at, n int) field { return seq(offset(at, n), on(72, base(atA, 1), base(atA, 2))) }

// windowAddress is a 32-bit address in local or shared memory.
func windowAddress(uniformAt int) field {
	return seq(offset(40, 24), base(atA, 1), when(91, uniformBase(uniformAt, 1)))
}

func sharedAddress(uniformAt int) field { return seq(windowAddress(uniformAt), scale) }

// globalAddress has a uniform register, which is a pair with the flag E.
func globalAddress(uniformAt, pairAt, descriptorAt int) field {
	return seq(offset(40, 24), on(72, seq(base(atA, 1), uniformBase(uniformAt, 1)), globalBase(uniformAt, pairAt, descriptorAt)))
}

// globalBase reads a register or a pair, and a uniform pair that is either added
// to it or is a descriptor.
func globalBase(uniformAt, pairAt, descriptorAt int) field {
	descriptor := func(d *decoder) {
		o := d.last()
		d.describe(o.Uniform)
		o.Uniform, o.UniformWords = URZ, 1
	}
	return seq(on(pairAt, base(atA, 1), base(atA, 2)), uniformBase(uniformAt, 2),
		on(descriptorAt, written(withWidthAndUniform), seq(must(pairAt, 1, 1), descriptor)))
}

func (d *decoder) describe(descriptor uint8) {
	o := d.last()
	o.Descriptor, o.notation = descriptor, withDescriptor
	if d.in.Target == SM80 && !d.bit(101) { // Ampere marks a descriptor that is not the kernel's default.
		o.notation = withWidth
	}
}

// copyBase is the global address of an LDGSTS whose uniform register went to the
// shared one. Its descriptor is in the next uniform register.
func copyBase() field {
	next := func(d *decoder) { d.describe(min(uint8(d.peek(atC, 6))+1, URZ)) }
	return seq(must(70, 1, 1), base(atA, 2), on(76, written(withWidth), next))
}

// loadIf reads the predicate that makes a load give zero. It is numbered backward.
func loadIf(d *decoder) {
	o := d.predicate(64, true)
	o.Reg = PT - o.Reg
	d.add(o)
}
