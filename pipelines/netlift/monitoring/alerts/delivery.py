"""Sending alerts to webhooks and Apprise. A URL is a secret, so only its place in the list is shown."""

import hashlib
import logging
import os
import re
import time
from collections.abc import Callable, Sequence

from netlift.config.monitoring import Alerts
from netlift.monitoring.alerts.state import Alert, AlertState

log = logging.getLogger(__name__)

URLS_VARIABLE = "NETLIFT_ALERT_URLS"
_RETRY_SECONDS = 1
_TIMEOUT_SECONDS = 10


def destinations(settings: Alerts) -> list[str]:
    given = [settings.notify] if isinstance(settings.notify, str) else settings.notify
    # A comma separates URLs only before a scheme, since one URL may list several recipients.
    urls = re.split(r"[\s,]+(?=[A-Za-z0-9]+://)", " ".join([*given, os.environ.get(URLS_VARIABLE, "")]))
    return list(dict.fromkeys(filter(None, (url.strip(" \t\r\n,") for url in urls))))


def deliver(alert_state: AlertState, urls: Sequence[str], save: Callable[[], None]) -> None:
    """Sends each destination its undelivered events. `save` follows each message, so none goes twice."""
    if not urls or not alert_state.alerts:
        return
    keys = [
        hashlib.pbkdf2_hmac("sha256", url.encode(), alert_state.salt.encode(), 50_000, 12).hex()
        for url in urls
    ]
    due = [alert for alert in alert_state.alerts if any(_undelivered(alert, key) for key in keys)]
    for alert in due:
        # An alert that resolves while a destination is down must still reach it.
        alert.told |= {key: "" for key in keys if key not in alert.told and _undelivered(alert, key)}
        alert.delivery = "pending"
    save()
    for place, (url, key) in enumerate(zip(urls, keys, strict=True), 1):
        for alert, event in [(each, event) for each in due for event in _undelivered(each, key)]:
            if not _send(url, alert, event):
                log.warning("Alert destination %d failed or is no Apprise URL. Every run tries again.", place)
                break
            alert.told[key] = event
            save()
    for alert in alert_state.alerts:
        if alert.delivery == "pending" and not any(_undelivered(alert, key) for key in keys):
            alert.delivery = "delivered"


def _undelivered(alert: Alert, key: str) -> list[str]:
    events = ["opened", "resolved"] if alert.resolved_at else ["opened"]
    told = alert.told.get(key)
    if told is None:
        # A new destination gets the open and the pending alerts, but not the whole history.
        return events if alert.resolved_at is None or alert.delivery == "pending" else []
    return events[events.index(told) + 1 :] if told else events


def _send(url: str, alert: Alert, event: str) -> bool:
    for attempt in range(2):
        time.sleep(attempt * _RETRY_SECONDS)
        try:
            if _notify(url, alert, event):
                return True
        except Exception as error:
            log.debug("A notifier raised %s.", type(error).__name__)
    return False


def _notify(url: str, alert: Alert, event: str) -> bool:
    import apprise
    import requests

    # Its messages quote URLs.
    logging.getLogger("apprise").disabled = True
    title = f"netlift alert {alert.alert_id} {event}: {alert.kind.replace('_', ' ')}"
    body = f"Resolved. The alert was: {alert.message}" if event == "resolved" else alert.message
    kind = apprise.NotifyType.SUCCESS if event == "resolved" else apprise.NotifyType.FAILURE
    if (notifier := apprise.Apprise()).add(url):
        return bool(notifier.notify(body, title, notify_type=kind, body_format=apprise.NotifyFormat.TEXT))
    # A plain web address gets what Apprise's json:// sends. Apprise would drop a signed query.
    payload = {"version": "1.0", "title": title, "message": body, "attachments": [], "type": kind.value}
    return requests.post(url, json=payload, timeout=_TIMEOUT_SECONDS).ok
