"""The workers' app, set up from the environment: `celery -A scaudit_fleet.workers worker`."""

import os

from celery import signals

from scaudit_fleet.config import load_settings
from scaudit_fleet.pipeline.engine import Memo
from scaudit_fleet.store.connection import RedisAddress
from scaudit_fleet.tasks.broker import make_app
from scaudit_fleet.tasks.celery_tasks import register_tasks
from scaudit_fleet.workers.duties import assign_duties
from scaudit_fleet.workers.logs import use_json_lines

# These would override the app's own settings, and a host pipeline may have set them for itself.
for _name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
    os.environ.pop(f"CELERY_{_name}", None)

_settings = load_settings()
_address = RedisAddress(_settings.required_redis)
app = make_app(_address, _settings, include=[__name__])
_memo = Memo()
register_tasks(app, _address.connect(), _settings, _memo)
signals.after_setup_logger.connect(use_json_lines)
assign_duties(app, _address, _settings, _memo.vectors)
