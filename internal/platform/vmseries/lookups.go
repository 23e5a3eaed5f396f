package vmseries

import (
	"github.com/standpat/standpat/internal/model/image"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
)

// imageChecks has a plan look up the images that its firewalls would boot, so that the guard can
// refuse a redeploy that would delete a firewall and then fail to make the new one.
//
// The look-ups are no part of a synthesized stack. A data source of its own would break plan and
// destroy once an image is withdrawn. One inside a check block only warns, but Terraform lists it
// as a change in every plan, and so would never again report that there are none.
func imageChecks(s *rollout.Stack) tf.Block {
	var checks tf.Block
	for _, firewall := range s.Intent.Firewalls {
		ref, ok := image.Parse(firewall.Image, "")
		if !ok {
			continue
		}
		name, by := image.CheckName(firewall.Image), "name"
		if ref.Family {
			by = "family"
		}
		checks = checks.With(tf.Block{
			"data": tf.Block{"google_compute_image": tf.Block{name: tf.Block{"project": escape.Terraform(ref.Project), by: ref.Name}}},
			"assert": tf.Block{
				"condition":     "${data.google_compute_image." + name + ".self_link != null}",
				"error_message": "The image " + ref.Name + " was not found.",
			},
		}, "check", name)
	}
	return checks
}
