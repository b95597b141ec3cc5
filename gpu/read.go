package gpu

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxResultBytes is the size of the largest result that [ReadResult] accepts.
const MaxResultBytes = 2 << 30

// ReadResult reads what [Result.WriteJSON] wrote, also after a shell has turned
// it into UTF-16. Every index in the result that it returns is in range.
func ReadResult(r io.Reader) (*Result, error) {
	text := &io.LimitedReader{R: transform.NewReader(r, unicode.BOMOverride(transform.Nop)), N: MaxResultBytes}
	result := new(Result)
	switch err := json.NewDecoder(text).Decode(result); {
	case text.N == 0:
		return nil, fmt.Errorf("the result is larger than %d GiB, which is the limit", MaxResultBytes>>30)
	case result.Schema > Schema:
		return nil, fmt.Errorf("the result has schema %d, and this Lockstep reads %d; use a newer one", result.Schema, Schema)
	case errors.Is(err, io.EOF):
		return nil, errors.New("not a result that --json wrote: it is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("not a result that --json wrote: it is cut short")
	case err != nil:
		return nil, fmt.Errorf("not a result that --json wrote: %w", err)
	case result.Schema != Schema || result.Config == nil:
		return nil, errors.New("not a result that --json wrote: it has no schema or no config")
	}
	if err := result.check(); err != nil {
		return nil, fmt.Errorf("the result is damaged: %w", err)
	}
	return result, nil
}

func (r *Result) check() error {
	if c := r.Config; c.Clock <= 0 || c.Compute.Dies <= 0 || c.Compute.Units <= 0 {
		return errors.New("its config has no clock or no compute units")
	}
	outside := func(index, length int) bool { return index < 0 || index >= length }
	for i := range r.Kernels {
		if k := &r.Kernels[i]; outside(k.Code, len(r.Code)) {
			return fmt.Errorf("launch %d refers to code that is not there", k.Launch)
		}
	}
	for _, p := range r.Pipelines {
		for _, step := range p.Steps {
			if outside(step.Wave, len(p.Waves)) || outside(step.Inst, len(p.Code)) {
				return fmt.Errorf("the pipeline of launch %d refers to a wave or an instruction that is not there", p.Launch)
			}
		}
	}
	return nil
}
