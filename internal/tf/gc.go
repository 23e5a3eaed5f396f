package tf

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// About a third of a plan's CPU time goes on collecting garbage in Terraform and its providers.
const (
	defaultGCPercent = 100
	lazyGCPercent    = 300     // 400 takes 100 firewalls to 590 MB
	lazyGCUpTo       = 1 << 20 // bytes of configuration; 100 firewalls have about 700,000
)

// planningTool returns d's tool with its garbage collector set to trade memory for time, unless the
// user has set it. A larger stack gets less of that, so that it still fits in memory. An apply gets
// none, since running out of memory there would lose what it was creating.
func (d *Dir) planningTool() Tool {
	tool, percent := d.tool, int64(lazyGCPercent)
	if config, err := os.Stat(filepath.Join(d.stack, ConfigFile)); err == nil && config.Size() > lazyGCUpTo {
		percent = max(defaultGCPercent, lazyGCPercent*lazyGCUpTo/config.Size())
	}
	if own, _ := tool.Getenv("GOGC"); own == "" {
		tool.Env = append(slices.Clip(tool.Env), fmt.Sprint("GOGC=", percent))
	}
	return tool
}
