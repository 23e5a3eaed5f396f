package bench

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/policy"
)

// classBench returns a ClassBench rule set, and the same after 100 moves.
// The sets have no actions, so each rule allows or denies by a seeded coin.
// TCP flags are dropped, as no firewall here matches on them.
func classBench(tb testing.TB, name string) (rules, moved []policy.Rule) {
	tb.Helper()
	dir := os.Getenv("STANDPAT_CLASSBENCH")
	if dir == "" {
		dir = "../../../shared/data/classbench"
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		tb.Skipf("%s is not in %s: set STANDPAT_CLASSBENCH to the classbench folder of github.com/neurocuts/neurocuts", name, dir)
	} else if err != nil {
		tb.Fatal(err)
	}

	random := rand.New(rand.NewPCG(1, 1))
	for line := range strings.Lines(string(data)) {
		match, err := parseClassBench(line)
		if err != nil {
			tb.Fatalf("%s:%d: %v", name, len(rules)+1, err)
		}
		rules = append(rules, policy.Rule{Name: fmt.Sprint("r", len(rules)+1), Verdict: policy.Verdict(random.IntN(2)), Match: match})
	}
	moved = slices.Clone(rules)
	for range 100 {
		from, to := random.IntN(len(rules)), random.IntN(len(rules))
		rule := moved[from]
		moved = slices.Insert(slices.Delete(moved, from, from+1), to, rule)
	}
	return rules, moved
}

func parseClassBench(line string) (policy.Flow, error) {
	var source, destination string
	var from, to policy.PortRange
	var protocol, mask uint8
	_, scanErr := fmt.Sscanf(line, "@%s %s %d : %d %d : %d 0x%x/0x%x",
		&source, &destination, &from.First, &from.Last, &to.First, &to.Last, &protocol, &mask)
	sourcePrefix, sourceErr := policy.ParsePrefix(source)
	destinationPrefix, destinationErr := policy.ParsePrefix(destination)

	f := policy.Flow{Sources: []netip.Prefix{sourcePrefix}, Destinations: []netip.Prefix{destinationPrefix}}
	if mask != 0 {
		f.Protocol = policy.ProtocolNumber(protocol)
	}
	every := policy.PortRange{Last: 65535}
	if from != every {
		f.SourcePorts = []policy.PortRange{from}
	}
	if to != every {
		f.DestinationPorts = []policy.PortRange{to}
	}
	return f, errors.Join(scanErr, sourceErr, destinationErr)
}
