package compute

// Software is a closer simulation of what runs on a VM. The simulator is locked while it calls
// a method, so none may call back.
type Software interface {
	// Install is told of each new VM, and reports whether the software runs on it. Only then do the other methods get its name.
	Install(Guest) bool

	Power(vm string, on bool)
	Delete(vm string)

	// Probed stands for a part of a VM's boot time, and Idle for all of every VM's.
	Probed(vm string)
	Idle()

	Condition(vm string) Condition
}

// A Condition is what a running VM does with packets.
type Condition struct {
	Trouble       string // why it passes no traffic; empty if it does
	AnswersProbes bool   // which it may do in spite of trouble
	Succeeds      string // the VM whose connections it has taken over, if any
}

// Run offers each later VM to the software.
func (s *Sim) Run(software Software) { s.locked(func() { s.software = software }) }

func (s *Sim) install(vm *instance) {
	vm.guest.probesLeft = 0 // so that what trouble is left is lasting
	if s.software != nil && s.software.Install(Guest{s.copyInstance(vm), s.trouble(vm)}) {
		vm.guest.software = s.software
		return
	}
	vm.guest.probesLeft = s.bootProbes
}

func (s *Sim) condition(vm *instance) Condition {
	if trouble := s.machineTrouble(vm); trouble != "" || vm.guest.software == nil {
		return Condition{Trouble: trouble, AnswersProbes: trouble == ""}
	}
	return vm.guest.software.Condition(vm.Name)
}

// trouble says why a VM passes no traffic, or returns "" if it does.
func (s *Sim) trouble(vm *instance) string { return s.condition(vm).Trouble }
