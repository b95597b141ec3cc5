package cubin

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/isa/internal/binfile"
)

// sectionInfo is the type of .nv.info, whose attributes each name a function,
// and of .nv.info.NAME, whose attributes are all of one.
const sectionInfo = elf.SHT_LOPROC

// The attributes that are read, under their EIATTR names. Others are skipped.
const (
	attrMaxThreads   = 0x05
	attrParamCBank   = 0x0a
	attrReqNTID      = 0x10
	attrFrameSize    = 0x11
	attrMinStackSize = 0x12
	attrKParamInfo   = 0x17
	attrRegCount     = 0x2f
	attrClusterSize  = 0x3d
	attrKParamInfoV2 = 0x45
	attrNumBarriers  = 0x4c
)

// An attribute has the start of its value. What that lacks reads as zero.
type attribute struct {
	name  uint8
	words [3]uint32
}

// splitAttributes reads records of a format, a name and 16 bits, which are the
// value itself, or the size of the one that follows.
func splitAttributes(data []byte) ([]attribute, error) {
	const header, formatSized = 4, 4
	var attributes []attribute
	for len(data) >= header {
		format, a := data[0], attribute{name: data[1], words: [3]uint32{uint32(le.Uint16(data[2:]))}}
		if format == 0 || format > formatSized {
			return nil, fmt.Errorf("an attribute has the unknown format %d", format)
		}
		if data = data[header:]; format == formatSized {
			value, ok := binfile.Slice(data, 0, uint64(a.words[0]))
			if !ok {
				return nil, binfile.ErrCutShort
			}
			var padded [12]byte
			copy(padded[:], value)
			a.words, data = [3]uint32{le.Uint32(padded[:]), le.Uint32(padded[4:]), le.Uint32(padded[8:])}, data[len(value):]
		}
		attributes = append(attributes, a)
	}
	if len(data) > 0 {
		return nil, binfile.ErrCutShort
	}
	return attributes, nil
}

func (r *reader) readAttributes() error {
	for _, s := range r.file.Sections {
		if s.Type != sectionInfo {
			continue
		}
		data, err := r.contents(s)
		if err != nil {
			return err
		}
		attributes, err := splitAttributes(data)
		if function := r.functions[s.Info]; err == nil && function != nil {
			err = function.adopt(attributes)
		} else if err == nil {
			err = r.distribute(attributes)
		}
		if err != nil {
			return fmt.Errorf("section %q: %w", s.Name, err)
		}
	}
	return nil
}

// distribute hands out the attributes whose value is a symbol and a number.
func (r *reader) distribute(attributes []attribute) error {
	for _, a := range attributes {
		if a.name != attrRegCount && a.name != attrFrameSize && a.name != attrMinStackSize {
			continue
		}
		index, value := a.words[0], a.words[1]
		if uint64(index) >= uint64(len(r.symbols)) {
			return fmt.Errorf("an attribute is of symbol %d, which is missing", index)
		}
		switch function := r.functions[uint32(r.symbols[index].Section)]; {
		case function == nil || r.symbols[index].Value > 0: // the driver's, or a subroutine
		case a.name == attrRegCount:
			function.Registers = value
		case a.name == attrFrameSize:
			function.FrameSize = value
		case function.Kernel != nil:
			function.Kernel.StackSize = value
		}
	}
	return nil
}

// A numberedParam is a parameter and its place in the source, from 0.
type numberedParam struct {
	Param
	ordinal int
}

func (f *Function) adopt(attributes []attribute) error {
	var params []numberedParam
	k := cmp.Or(f.Kernel, &Kernel{})
	for _, a := range attributes {
		switch low, high := a.words[1]&0xffff, a.words[1]>>16; a.name {
		case attrNumBarriers:
			f.Barriers = a.words[0]
		case attrMaxThreads:
			k.MaxBlock = a.words
		case attrReqNTID:
			k.RequiredBlock = a.words
		case attrClusterSize:
			k.Cluster = a.words
		case attrParamCBank:
			k.ParamBase, k.ParamSize = low, high
		case attrKParamInfo:
			params = append(params, numberedParam{Param{Offset: high, Size: a.words[2] >> 18}, int(low)})
		case attrKParamInfoV2: // for parameters of over 4 KiB in all
			params = append(params, numberedParam{Param{Offset: high, Size: a.words[2] & 0xffff}, int(low)})
		}
	}
	fits := func(b Bank) bool { return b.Number == 0 && uint64(k.ParamBase+k.ParamSize) <= b.Size }
	if k.ParamSize > 0 && !slices.ContainsFunc(f.Banks, fits) {
		return fmt.Errorf("the %d bytes of parameters at %#x are outside bank 0", k.ParamSize, k.ParamBase)
	}
	return k.setParams(params)
}

func (k *Kernel) setParams(params []numberedParam) error {
	slices.SortFunc(params, func(a, b numberedParam) int { return a.ordinal - b.ordinal })
	k.Params = nil
	for i, p := range params {
		if p.ordinal != i || p.Offset+p.Size > k.ParamSize {
			return fmt.Errorf("parameter %d is missing, or outside the %d bytes of parameters", i+1, k.ParamSize)
		}
		k.Params = append(k.Params, p.Param)
	}
	return nil
}
