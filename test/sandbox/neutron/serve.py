"""Serves real Neutron with FWaaS v2 on a loopback port, for real.go.

It prints its address when it is ready, and ends when its standard input does.
Neutron runs on SQLite with no Keystone and no broker. The X-Project-Id header
picks the project. What the FWaaS driver sends to its agents waits in an outbox.
"""

import collections
import json
import os
import pathlib
import sys
import tempfile
import threading
from wsgiref import simple_server

CONFIG = """
[DEFAULT]
api_paste_config = {paste}
state_path = {state}
auth_strategy = noauth
transport_url = fake://
core_plugin = ml2
service_plugins = router,firewall_v2
dhcp_agent_notification = false
notify_nova_on_port_data_changes = false
notify_nova_on_port_status_changes = false

[database]
connection = sqlite:///{state}/neutron.db
sqlite_synchronous = false

[oslo_concurrency]
lock_path = {state}

[quotas]
quota_driver = neutron.db.quota.driver_nolock.DbQuotaNoLockDriver

[ml2]
type_drivers = local
tenant_network_types = local

[service_providers]
service_provider = FIREWALL_V2:fwaas_db:neutron_fwaas.services.firewall.service_drivers.agents.agents.FirewallAgentDriver:default
"""


def load_neutron(state):
    """Returns Neutron's WSGI application, on a new database in state."""
    paste = pathlib.Path(sys.prefix, "share/neutron-common/api-paste.ini")
    pathlib.Path(state, "neutron.conf").write_text(CONFIG.format(paste=paste, state=state))
    os.environ.update(OS_NEUTRON_CONFIG_DIR=state, OS_NEUTRON_CONFIG_FILES="neutron.conf")

    # Neutron's modules read the configuration as they are imported.
    from neutron import server
    from neutron.common import config

    server._init_configuration()

    import neutron_fwaas.db.firewall.v2.firewall_db_v2  # noqa: F401 (declares the FWaaS tables)
    from neutron.db.migration.models import head
    from neutron_lib.db import api as db

    # The migrations do not run on SQLite, so the tables come from the models.
    head.get_metadata().create_all(db.get_context_manager().writer.get_engine())
    return config.load_paste_app("neutron")


class Sandbox:
    """Neutron's API, plus the /sandbox routes through which Go plays the agent."""

    def __init__(self, neutron):
        from neutron_fwaas.common import fwaas_constants
        from neutron_lib import context
        from neutron_lib.plugins import directory
        from oslo_config import cfg

        self.neutron = neutron
        self.config, self.distributed = cfg.CONF, set()
        self.admin = lambda project: context.Context("sandbox", project, is_admin=True)
        self.outbox = collections.defaultdict(list)
        driver = directory.get_plugin(fwaas_constants.FIREWALL_V2).driver
        driver.agent_rpc = self
        self.db = driver.firewall_db

    def update_firewall_group(self, context, group):
        self.outbox[context.project_id].append(group)

    create_firewall_group = update_firewall_group

    def __call__(self, environ, start_response):
        project = environ["HTTP_X_PROJECT_ID"]
        context = self.admin(project)
        route = environ["PATH_INFO"]
        if not route.startswith("/sandbox/"):
            environ.update(HTTP_X_USER_ID="sandbox", HTTP_X_ROLES="admin,member,reader")
            environ["neutron.context"] = context.elevated()
            self.config.set_override("router_distributed", project in self.distributed)
            if environ["REQUEST_METHOD"] == "GET" and route == "/v2.0/ports":
                environ["QUERY_STRING"] += "&project_id=" + project  # An administrator would see those of all.
            return self.neutron(environ, start_response)

        request = json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
        result = None
        if route == "/sandbox/project":
            # Left to the first request, this would open a second connection and deadlock SQLite.
            self.db._ensure_default_firewall_group(context, project)
        elif route == "/sandbox/distributed":
            self.distributed.add(project)
        elif route == "/sandbox/pushes":
            result = self.outbox.pop(project, [])
        elif route == "/sandbox/status":
            self.db.update_firewall_group_status(context, request["group"], request["status"])
        start_response("200 OK", [("Content-Type", "application/json")])
        return [json.dumps(result, default=str).encode()]


class Server(simple_server.WSGIServer):
    """Serves one request at a time, which is all that SQLite can take."""

    request_queue_size = 128


def main():
    address = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Neutron logs to standard output.
    with tempfile.TemporaryDirectory(prefix="neutron-") as state:
        server = simple_server.make_server("127.0.0.1", 0, Sandbox(load_neutron(state)), Server)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print("%s:%d" % server.server_address, file=address, flush=True)
        sys.stdin.read()
    os._exit(0)  # Neutron leaves threads that never end.


main()
