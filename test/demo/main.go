// Demo deploys, edits and redeploys an environment on simulated clouds, and shows
// what they hold after each step. `make demo` runs it.
package main

import (
	"fmt"
	"strings"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/story"
)

func main() { sandbox.Main(tell) }

func tell(sb *sandbox.Sandbox, owner sandbox.Owner) {
	version, _, _ := strings.Cut(sb.Command("terraform", "version").Run().Want(0).Stdout, "\n")
	heading("standpat on simulated clouds")
	fmt.Printf("Real:      the cdktf CLI, %s, and the Google and OpenStack providers\n", version)
	fmt.Println("Simulated: the Compute Engine, PAN-OS, OneFlow and Neutron APIs, on this machine")
	if sb.UsesStandIn() {
		fmt.Println("Stand-in:  the OpenNebula provider (docs/testing.md says how to use the real one)")
	}

	d := &demo{owner: owner, sb: sb, file: story.File, shown: map[string]bool{}}
	for i, c := range chapters {
		heading(fmt.Sprintf("%d. %s", i+1, c.title))
		fmt.Println(c.text)
		c.tell(d)
	}
	fmt.Println("\nNext: type the commands yourself, with make sandbox and docs/tutorial.md.")
}
