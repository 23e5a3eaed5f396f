"""Runs FWaaS's L3 agent extension and iptables driver on the routers of wire.py, for realagent.go.

Each line of standard input calls a method of a project's Agent, and is answered by a line.
The L3 agent itself is not run: Router has the little that the extension asks of it.
"""

import collections
import json
import os
import sys
import types

isolate()
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
sys.argv[0] = "neutron-l3-agent"  # The chains are named after the program.

from neutron import privileged
from neutron.agent.l3.l3_agent_extension_api import L3AgentExtensionAPI
from neutron.agent.linux.iptables_manager import IptablesManager
from neutron_fwaas.services.firewall.service_drivers.agents.drivers.linux.iptables_fwaas_v2 import IptablesFwaasDriver
from neutron_fwaas.services.firewall.service_drivers.agents.l3reference.firewall_l3_agent_v2 import FWaaSL3AgentExtension
from oslo_config import cfg

cfg.CONF([], default_config_files=[])
for privileges in privileged.default, privileged.namespace_cmd:
    privileges.set_client_mode(False)  # This process is root, and needs no privsep daemon.


def device(port):
    return ("qr-" + port)[:14] if port else "qg-outside"


class Router:
    def __init__(self, project):
        self.namespace = Namespace()
        self.namespace.plug(device(None))
        self.ns_name = self.namespace.name
        self.router = {"tenant_id": project, "project_id": project}
        self.internal_ports = []
        self.iptables_manager = IptablesManager(use_ipv6=True, namespace=self.ns_name, external_lock=False)


class Agent(FWaaSL3AgentExtension):
    def __init__(self):  # The inherited one connects to a broker.
        self.conf = types.SimpleNamespace(agent_mode="legacy")
        self.fwaas_driver = IptablesFwaasDriver()
        self.fwplugin_rpc = self
        self.routers, self.status = {}, None
        self.consume_api(L3AgentExtensionAPI(self.routers, None))

    def set_firewall_group_status(self, context, group_id, status):
        self.status = status

    def plug(self, project, router, port):
        if router not in self.routers:
            self.routers[router] = Router(project)
        self.routers[router].namespace.plug(device(port))
        self.routers[router].internal_ports.append({"id": port})

    def push(self, project, group):
        # Only the message for an update has this key.
        handle = self.update_firewall_group if "del-port-ids" in group else self.create_firewall_group
        handle(None, group, "sandbox")
        return self.status

    def send(self, project, router, enter, leave, packets, keep):
        return self.routers[router].namespace.send(device(enter), device(leave), packets or [], keep)

    def tracked(self, project, router):
        return self.routers[router].namespace.tracked()


agents = collections.defaultdict(Agent)
print("ready", file=answers, flush=True)
for line in sys.stdin:
    call = json.loads(line)
    method = getattr(agents[call["arguments"]["project"]], call["method"])
    print(json.dumps(method(**call["arguments"])), file=answers, flush=True)
