// Package quiet, once imported, hides jsii's twelve-line banner about Node 20, which the cdktf CLI
// still supports and which would bury every report.
//
// jsii copies the environment while packages are being initialized, so main is too late. This
// package comes first only as long as it imports nothing but os.
package quiet

import "os"

func init() {
	const setting = "JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION"
	if os.Getenv(setting) == "" {
		_ = os.Setenv(setting, "20") // failing that, the banner shows
	}
}
