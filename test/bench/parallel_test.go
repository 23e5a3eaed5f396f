package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/panos"
	"github.com/standpat/standpat/test/sandbox/watch"
	"github.com/standpat/standpat/test/story"
)

// BenchmarkParallelUpgrade upgrades ten pairs with --parallel 10. A serial run would take over an hour, so the
// comparison is with the least that it could take: twenty boots, one after another, and nothing else.
func BenchmarkParallelUpgrade(b *testing.B) {
	const pairs, boot, most = 10, 3 * time.Minute, 0.3
	sb := sandbox.New(b)
	hub := story.NewUpgrade(b, sb, story.UpgradeOptions{Fleets: pairs})
	sb.Edit(hub.File, "protect: true\n", "")
	slower := strings.NewReplacer("timeout: 20s", "timeout: 10m", "interval: 50ms", "interval: 200ms", "stable_for: 200ms", "stable_for: 1s")
	sb.Write(hub.File, slower.Replace(sb.Read(hub.File)))
	sb.Standpat("apply", "-f", hub.File, "--auto-approve").Want(0)
	hub.SetImage(story.NextImage)
	sb.Standpat("redeploy", "-f", hub.File, "--held").Want(0)
	sb.PANOS.SetBootTime(boot)

	traffic, started := watch.Connections(sb.Compute, story.Drain), time.Now()
	sb.Command("standpat", "apply", "-f", hub.File, "--auto-approve", "--rolling", "--parallel", fmt.Sprint(pairs)).
		Start().WaitUpTo(30*time.Minute).Want(0, "20 to redeploy")
	parallel, serial := time.Since(started), 2*pairs*boot

	ratio := parallel.Seconds() / serial.Seconds()
	b.ReportMetric(parallel.Seconds(), "parallel-s")
	b.ReportMetric(ratio, "of-serial-boots")
	if ratio > most {
		b.Errorf("it took %s, which is %.2f of the %s that the boots take in turn; want at most %.1f", parallel, ratio, serial, most)
	}
	counts, credits := traffic.Stop(), sb.PANOS.Credits()
	b.Logf("connections: %+v, credits: %+v", counts, credits)
	if counts.Failed+counts.Cut > 0 || credits != (panos.Credits{InUse: 2 * pairs}) {
		b.Errorf("something was lost: %q", traffic.Troubles())
	}
}
