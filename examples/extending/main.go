// Command extending is lockstep with one more cache policy and one more wave
// scheduler. docs/extending.md makes a module of its own from this folder.
package main

import "github.com/lockstep/lockstep/cli"

func main() { cli.Main() }
