package lanes

import "golang.org/x/sys/cpu"

func hostPath() path {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA: // every processor with these has F16C too
		return portable
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL:
		return avx512
	}
	return avx2
}
