// Command lockstep runs GPU machine code on a simulated GPU, cycle by cycle.
// docs/commands.md describes it.
package main

import "github.com/lockstep/lockstep/cli"

func main() { cli.Main() }
