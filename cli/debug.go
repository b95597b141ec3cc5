package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lockstep/lockstep/internal/outfile"
	"github.com/lockstep/lockstep/study/debug"
)

func debugCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "debug SAMPLE | LAUNCH_FILE | SOURCE [-- ARGUMENTS] | -- PROGRAM [ARGUMENTS]",
		Short: "Step through kernels by instruction or by cycle, with gdb's commands",
		Long: `Step through kernels by instruction or by cycle, with gdb's commands.

It stops as the first kernel is launched; type help there. If standard input is
not a terminal, it is a script of commands.`,
		Example: `  lockstep debug transpose --size 64
  lockstep debug --gpu h100 saxpy.toml < commands.txt
  lockstep debug app.hip -- 1024`,
		RunE: f.debug,
	}
	f.addBenchFlags(cmd)
	return cmd
}

func (f *runFlags) debug(cmd *cobra.Command, args []string) error {
	work, err := f.workload(cmd, args)
	if err != nil {
		return err
	}
	b, configFiles, err := f.newBench(cmd, work, newProgress())
	if err != nil {
		return err
	}
	if err := outfile.Check(work.Outputs, slices.Concat(configFiles, work.Inputs)); err != nil {
		return err
	}

	input := debug.NewScript(os.Stdin, os.Stdout)
	typed := term.IsTerminal(int(os.Stdin.Fd()))
	if typed {
		input = debug.NewTerminal(os.Stdin, os.Stdout)
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	session := debug.New(input, os.Stdout, cancel)
	if typed {
		defer onInterrupt(session.Interrupt)()
	}
	// Standard input has the commands, and a progress bar would overwrite the prompt.
	b.Stdin, b.Options.Progress, b.Options.Output, b.Options.Debugger = nil, nil, os.Stdout, session

	result, err := work.Run(ctx, b)
	if errors.Is(err, context.Canceled) {
		err = nil // the user has left
	} else if result != nil && ctx.Err() == nil {
		err = errors.Join(err, result.WriteSummary(os.Stdout))
	}
	return errors.Join(err, session.Close())
}

// onInterrupt calls handle at each Ctrl-C, until the function that it returns is called.
func onInterrupt(handle func()) (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	go func() {
		for range signals {
			handle()
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}
