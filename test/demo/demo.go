package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
)

// A demo does what a user would, and prints it.
type demo struct {
	owner sandbox.Owner
	sb    *sandbox.Sandbox
	file  string          // the config
	shown map[string]bool // the objects of earlier tables, by kind and ID
}

// previous holds the config as it was before the last edit.
const previous = "old.yaml"

// hunk is the head of a difference as diff prints it, with its first line in the old and the new file.
var hunk = regexp.MustCompile(`^(\d+)[,\d]*[acd](\d+)`)

// edit changes the config and prints the lines that differ, with their numbers.
func (d *demo) edit(change func(*sandbox.Sandbox)) {
	d.sb.Write(previous, d.sb.Read(d.file))
	change(d.sb)
	fmt.Println()
	var oldLine, newLine int
	for line := range strings.Lines(d.sb.Command("diff", previous, d.file).Run().Want(1).Stdout) {
		text := strings.TrimPrefix(strings.TrimSpace(line[1:]), "- ")
		switch head := hunk.FindStringSubmatch(line); {
		case head != nil:
			oldLine, _ = strconv.Atoi(head[1])
			newLine, _ = strconv.Atoi(head[2])
		case line[0] == '<':
			indent(paint(red, fmt.Sprintf("%2d - %s", oldLine, text)))
			oldLine++
		case line[0] == '>':
			indent(paint(green, fmt.Sprintf("%2d + %s", newLine, text)))
			newLine++
		}
	}
}

func (d *demo) undo() { d.sb.Write(d.file, d.sb.Read(previous)) }

// standpat runs a command that must end with that exit code, and prints its report.
func (d *demo) standpat(exit int, args ...string) journal.Entries {
	prompt("standpat " + strings.Join(args, " "))
	run := d.sb.Standpat(args...).Want(exit)
	indent(run.Stdout)
	if exit != 0 {
		indent(fmt.Sprintf("(exit code %d)", exit))
	}
	return run.Journal
}

var stackName = regexp.MustCompile(`^dev-\w+`)

// deploy runs the cdktf CLI, and prints only each stack's summary of its long output.
func (d *demo) deploy() journal.Entries {
	prompt("cdktf deploy '*' --auto-approve")
	run := d.sb.CDKTFDeploy(d.file).Want(0)
	var rows []string
	var stack string
	// The CLI names the stack only on the first line of each piece of Terraform's output.
	for line := range strings.Lines(run.Stdout) {
		stack = cmp.Or(stackName.FindString(line), stack)
		if _, summary, ok := strings.Cut(line, "Apply complete! Resources: "); ok {
			rows = append(rows, row(stack, strings.TrimSpace(summary)))
		}
	}
	slices.Sort(rows)
	table(rows)
	return run.Journal
}
