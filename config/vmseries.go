package config

import "github.com/standpat/standpat/config/internal/document"

// VMSeries is the vmseries section of a config.
type VMSeries struct{}

func (*VMSeries) check(document.Value) {}
