package insts

// field is a range of bits in an instruction's first two words.
type field struct{ low, width uint8 }

func (f field) of(bits uint64) uint32 { return uint32(bits >> f.low & (1<<f.width - 1)) }

// encoding tells a format from the others by its first word.
type encoding struct {
	name        string
	mask, match uint32
	opcode      field
	size        uint8
}

var encodings = [numFormats]encoding{
	SOP1:    {"SOP1", 0xff800000, 0xbe800000, field{8, 8}, 4},
	SOP2:    {"SOP2", 0xc0000000, 0x80000000, field{23, 7}, 4},
	SOPC:    {"SOPC", 0xff800000, 0xbf000000, field{16, 7}, 4},
	SOPK:    {"SOPK", 0xf0000000, 0xb0000000, field{23, 5}, 4},
	SOPP:    {"SOPP", 0xff800000, 0xbf800000, field{16, 7}, 4},
	SMEM:    {"SMEM", 0xfc000000, 0xc0000000, field{18, 8}, 8},
	VOP1:    {"VOP1", 0xfe000000, 0x7e000000, field{9, 8}, 4},
	VOP2:    {"VOP2", 0x80000000, 0x00000000, field{25, 6}, 4},
	VOPC:    {"VOPC", 0xfe000000, 0x7c000000, field{17, 8}, 4},
	VOP3:    {"VOP3", 0xfc000000, 0xd0000000, field{16, 10}, 8},
	VOP3P:   {"VOP3P", 0xff800000, 0xd3800000, field{16, 7}, 8},
	MFMA:    {"MFMA", 0xff800000, 0xd3800000, field{16, 7}, 8},
	DS:      {"DS", 0xfc000000, 0xd8000000, field{17, 8}, 8},
	Flat:    {"flat", 0xfc00c000, 0xdc000000, field{18, 7}, 8},
	Global:  {"global", 0xfc00c000, 0xdc008000, field{18, 7}, 8},
	Scratch: {"scratch", 0xfc00c000, 0xdc004000, field{18, 7}, 8},
	MUBUF:   {"MUBUF", 0xfc000000, 0xe0000000, field{18, 7}, 8},
	MTBUF:   {"MTBUF", 0xfc000000, 0xe8000000, field{15, 4}, 8},
}

// String returns the format's name in AMD's manuals.
func (f Format) String() string {
	if f >= numFormats {
		return "an unknown format"
	}
	return encodings[f].name
}

// identify finds the opcode of a first word. Formats nest, each taking opcode
// numbers that the wider one leaves free, so at most one table has a row.
func identify(target Target, word uint32) (Format, uint16, *opcode) {
	for format := range numFormats {
		e := &encodings[format]
		if word&e.mask != e.match {
			continue
		}
		number := uint16(e.opcode.of(uint64(word)))
		if op := lookup(target, format, number); op != nil {
			return format, number, op
		}
	}
	return 0, 0, nil
}

// graphics holds the encodings that are recognised only to be refused. CDNA 2
// kept the first.
var graphics = [...]encoding{
	{name: "image", mask: 0xfc000000, match: 0xf0000000, size: 8},
	{name: "exp", mask: 0xfc000000, match: 0xc4000000, size: 8},
	{name: "v_interp", mask: 0xfc000000, match: 0xd4000000, size: 4},
	{name: "v_interp", mask: 0xfff80000, match: 0xd2700000, size: 8},
}

// graphicsKind returns the entry of graphics for a first word, or nil.
func graphicsKind(target Target, word uint32) *encoding {
	for i := range graphics {
		if e := &graphics[i]; word&e.mask == e.match && (target.IsVega() || target == GFX90A && i == 0) {
			return e
		}
	}
	return nil
}
