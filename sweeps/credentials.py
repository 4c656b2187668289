"""Keeping tokens and passwords out of logs, run folders and MLflow."""

import os
import re

_SECRET_NAME = re.compile(r"(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|(API|ACCESS|PRIVATE)_?KEY)$", re.IGNORECASE)
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_SHORTEST_SECRET = 8  # to blank out anything shorter would garble ordinary text


def holds_password(text: str) -> bool:
    """`git@` in an address is a user's name and no more."""
    return any(login != "git@" for login in _LOGIN.findall(text))


def is_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name)) or holds_password(value)


def without_password(text: str) -> str:
    """Without the logins of addresses, and without the values of this process's secret variables."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name):
            text = text.replace(value, f"${name}")
    return _LOGIN.sub("", text)


def cause_of(error: BaseException | None) -> str:
    """One line of another library's error, fit to be shown."""
    return without_password(str(error)).strip().partition("\n")[0][:300]
