package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/panos"
	"github.com/standpat/standpat/test/story"
)

// BenchmarkParallelUpgrade upgrades ten pairs with --parallel 10, and then one firewall at a time.
// Each boot takes 45 s on the real clock, where a real one takes ten minutes or more.
func BenchmarkParallelUpgrade(b *testing.B) {
	const pairs, boot, most = 10, 45 * time.Second, 0.3
	sb := sandbox.New(b)
	hub := story.NewUpgrade(b, sb, story.UpgradeOptions{Fleets: pairs})
	sb.Write(hub.File, strings.NewReplacer("protect: true\n", "", "timeout: 20s", "timeout: 5m", "interval: 50ms", "interval: 200ms", "stable_for: 200ms", "stable_for: 1s").Replace(sb.Read(hub.File)))
	sb.Standpat("apply", "-f", hub.File, "--auto-approve").Want(0)
	sb.PANOS.SetBootTime(boot)

	upgrade := func(image string, atOnce int) time.Duration {
		hub.SetImage(image)
		sb.Standpat("redeploy", "-f", hub.File, "--held").Want(0)
		started := time.Now()
		sb.Command("standpat", "apply", "-f", hub.File, "--auto-approve", "--rolling", "--parallel", fmt.Sprint(atOnce)).Start().WaitUpTo(time.Hour).Want(0, "20 to redeploy")
		return time.Since(started)
	}
	parallel, serial := upgrade(story.NextImage, pairs), upgrade(story.FirstImage, 1)

	ratio := parallel.Seconds() / serial.Seconds()
	b.ReportMetric(parallel.Seconds(), "parallel-s")
	b.ReportMetric(serial.Seconds(), "serial-s")
	b.ReportMetric(ratio, "ratio")
	if ratio > most {
		b.Errorf("--parallel took %s, which is %.2f of the serial %s; want at most %.1f", parallel, ratio, serial, most)
	}
	if credits := sb.PANOS.Credits(); credits != (panos.Credits{InUse: 2 * pairs}) {
		b.Errorf("credits: %+v", credits)
	}
}
