package tf

import "syscall"

// ownProcessGroup also ends Terraform when standpat is killed, so that it holds no lock that nobody knows of.
func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
